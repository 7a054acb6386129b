//! The store's copy of the workspace. Reading and writing its file is the caller's job.

use std::sync::Arc;

use foldhash::HashSet;

use super::{State, Store};
use crate::formula::Formulas;
use crate::run::{Run, Unit};
use crate::trials::Trial;
use crate::types::RunName;
use crate::workspace::{Workspace, WorkspaceStatus};

impl Store {
    pub fn workspace(&self) -> Arc<Workspace> {
        self.lock().workspace.clone()
    }

    /// Applies what the user decided. Followers see it as any other change.
    pub fn set_workspace(&self, workspace: Workspace) {
        let state = &mut *self.lock();
        if *state.workspace == workspace {
            return;
        }
        state.revision += 1;
        state.outline_revision = state.revision;
        Self::set_formulas(state, &workspace);
        state.workspace = workspace.into();
        self.update_selection(state);
        self.revisions.send_replace(state.revision);
    }

    pub fn workspace_status(&self) -> WorkspaceStatus {
        self.lock().workspace_status.clone()
    }

    pub fn set_workspace_status(&self, status: WorkspaceStatus) {
        let state = &mut *self.lock();
        if state.workspace_status != status {
            (state.workspace_status, state.revision) = (status, state.revision + 1);
            self.revisions.send_replace(state.revision);
        }
    }

    fn set_formulas(state: &mut State, workspace: &Workspace) {
        let before = &state.workspace;
        if (&before.derived, &before.aliases) == (&workspace.derived, &workspace.aliases) {
            return;
        }
        state.formulas = (!workspace.derived.is_empty()).then(|| Formulas::new(workspace).into());
        for run in state.runs.values_mut() {
            Run::edit(run, state.revision).formulas = state.formulas.clone();
        }
    }

    /// The runs that no query reads because their trials are hidden. A query of runs hides none.
    pub(super) fn hidden_runs(&self) -> HashSet<RunName> {
        let hides = self.selection().unit == Unit::Trial
            && self.workspace().trials.values().any(|entry| entry.hidden);
        let hidden = if hides { self.trials_and_hidden().1 } else { Vec::new() };
        hidden.iter().flat_map(Trial::run_ids).collect()
    }
}
