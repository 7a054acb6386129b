import { runs, status, workspaceOverview } from "../state/overview";
import { HiddenRuns } from "./editing/WorkspaceFooter";

/** Says where the server looked, and how to write a log there. */
export function NoData({ title = "No runs yet" }: { title?: string }) {
  const { logdirs = [], loading } = status.value ?? {};
  if (loading) return <p class="notice">Reading logs…</p>;
  if (runs.value.length === 0 && workspaceOverview.value?.hidden.length) {
    return (
      <section class="no-data">
        <h2>Every run is hidden</h2>
        <HiddenRuns />
      </section>
    );
  }
  const folder = JSON.stringify(`${(logdirs[0] ?? "log").replace(/\/$/, "")}/first`);
  return (
    <section class="no-data">
      <h2>{title}</h2>
      <p>
        Scopeboard looked for files with “tfevents” in their names, and for the logs of W&B, MLflow,
        trackio and trainers that write CSV or JSON, at any depth, in
      </p>
      {logdirs.map((logdir) => (
        <pre key={logdir}>{logdir}</pre>
      ))}
      <p>
        <code>board inspect</code> on that folder says which files came close.
      </p>
      <p>It keeps looking: a run shows here as soon as it logs something. To write one:</p>
      <h3>PyTorch</h3>
      <pre>{`from torch.utils.tensorboard import SummaryWriter

with SummaryWriter(${folder}) as writer:
    for step in range(100):
        writer.add_scalar("loss", 1 / (step + 1), step)`}</pre>
      <h3>Rust</h3>
      <pre>{`let writer = scopeboard_writer::FileWriter::new(${folder})?;
for step in 0..100 {
    writer.add_scalar("loss", 1.0 / (step as f64 + 1.0), step)?;
}`}</pre>
    </section>
  );
}
