"""`board export` against the programs that read its Parquet, and against real Spark."""

import json
import math
import os
import shutil
import sys

import duckdb
import fastparquet
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import dataset
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import scopeboard
import scopeboard.spark

COLUMNS = ["run", "tag", "step", "wall_time", "value", "superseded"]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    """Two executors, each a process of its own with its own Python workers."""
    import pyspark

    os.environ.update(
        PYSPARK_PYTHON=sys.executable,
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_HOME=os.path.dirname(pyspark.__file__),
        SPARK_SCALA_VERSION="2.13",
    )
    folder = tmp_path_factory.mktemp("spark")
    session = (
        SparkSession.builder.master("local-cluster[2,1,1024]")
        .config("spark.ui.enabled", "false")
        .config("spark.sql.shuffle.partitions", "2")
        .config("spark.sql.warehouse.dir", str(folder))
        .config("spark.executorEnv.PYTHONPATH", os.environ["PYTHONPATH"])
        .getOrCreate()
    )
    scopeboard.spark.register(session)
    yield session
    session.stop()


@pytest.fixture(scope="module")
def logdir(fixtures, tmp_path_factory):
    """Logs of every tracker, with restarts, odd values, huge steps and a derived series."""
    folder = tmp_path_factory.mktemp("logs")
    for name in ["mixed", "wandb/0.18", "hf-trainer", "lightning-hydra"]:
        shutil.copytree(fixtures / "trackers" / name, folder / name)
    for name in ["mlflow/3.19.0-files", "mlflow/3.19.0-sqlite", "trackio/0.47.0"]:
        shutil.unpack_archive(fixtures / "trackers" / f"{name}.tar.gz", folder / name)
    for start, steps in enumerate([range(50), range(30, 70)]):
        suffix = f".{start}"
        with scopeboard.SummaryWriter(folder / "é 1", filename_suffix=suffix) as writer:
            for step in steps:
                value = [math.nan, math.inf, 0.5][min(step, 2)]
                writer.add_scalar("loss", value, step, 1e9 + 100 * start + step)
                writer.add_scalar("tokens", step, step**10 * (-1) ** step, 1e9)
    (folder / "scopeboard.toml").write_text(
        "version = 1\n[derived]\ntwice = '2 * \"loss\"'\n"
    )
    return folder


def normal(rows):
    def number(value):
        return repr(math.nan if value is None else float(value))

    return [
        (run, tag, int(step), number(time), number(value), bool(superseded))
        for run, tag, step, time, value, superseded in rows
    ]


@pytest.fixture(scope="module")
def exported(board, logdir):
    lines = board("export", logdir, "--format=jsonl").splitlines()
    rows = normal([json.loads(line)[name] for name in COLUMNS] for line in lines)
    assert any(row[5] for row in rows) and any(row[1] == "twice" for row in rows)
    return rows


def test_spark_has_the_rows_of_export_from_several_executors(spark, logdir, exported):
    frame = spark.read.format("scopeboard").option("partitions", 6).load(str(logdir))
    rows = frame.withColumn("part", F.spark_partition_id()).collect()
    assert normal(row[:6] for row in rows) == exported
    assert len({row.part for row in rows}) > 3
    assert len(spark.sparkContext._jsc.sc().statusTracker().getExecutorInfos()) == 3


def test_one_frame_answers_several_queries(spark, logdir, exported):
    options = {"run": "^é", "tag": "loss|twice", "partitions": 2}
    frame = spark.read.format("scopeboard").options(**options).load(str(logdir))
    expected = [row for row in exported if row[0] == "é 1" and row[1] != "tokens"]
    losses = [row for row in expected if row[1] == "loss"]
    assert normal(frame.where("tag = 'loss'").collect()) == losses
    assert normal(frame.collect()) == expected


@pytest.fixture
def pushing_down(spark):
    spark.conf.set("spark.sql.python.filterPushdown.enabled", "true")
    scopeboard.spark.register(spark)
    yield
    spark.conf.unset("spark.sql.python.filterPushdown.enabled")
    scopeboard.spark.register(spark)


def test_filters_on_run_and_tag_are_pushed_down(spark, pushing_down, logdir, exported):
    def where(condition):
        return spark.read.format("scopeboard").load(str(logdir)).where(condition)

    chosen = where("run like 'é%' and tag != 'tokens' and step >= 40")
    expected = [row for row in exported if row[0] == "é 1" and row[1] != "tokens"]
    assert normal(chosen.collect()) == [row for row in expected if row[2] >= 40]
    assert chosen.rdd.getNumPartitions() == 1
    plan = chosen._jdf.queryExecution().executedPlan().toString()
    (left_to_spark,) = (line for line in plan.splitlines() if " Filter " in line)
    assert ">= 40" in left_to_spark and "tokens" not in left_to_spark
    assert where("run in ('none', 'such')").count() == 0


def test_spark_names_a_missing_logdir(spark, logdir):
    with pytest.raises(Exception, match="cannot read .*missing"):
        spark.read.format("scopeboard").load(str(logdir / "missing")).count()


def test_four_readers_agree_on_parquet(board, spark, logdir, exported, tmp_path):
    path = tmp_path / "points.parquet"
    board("export", logdir, "-o", path)
    readers = {
        "pyarrow": [row.values() for row in pq.read_table(path).to_pylist()],
        "fastparquet": fastparquet.ParquetFile(path).to_pandas().itertuples(False),
        "duckdb": duckdb.read_parquet(str(path)).fetchall(),
        "spark": spark.read.parquet(str(path)).collect(),
    }
    for name, rows in readers.items():
        assert normal(rows) == exported, name


def test_a_folder_of_parts_is_one_table(board, spark, tmp_path):
    steps, tags, parts = 220_000, 10, tmp_path / "parts"
    log = tmp_path / "run" / "metrics.csv"
    log.parent.mkdir()
    header = ",".join(["step", *(f"loss{tag}" for tag in range(tags))])
    log.write_text(header + "".join(f"\n{3 * at}{',1' * tags}" for at in range(steps)))
    board("export", log, "-o", f"{parts}/")
    files = sorted(str(file) for file in parts.iterdir())
    assert len(files) == 2
    expected = np.tile(3 * np.arange(steps), tags)
    for found in (
        pq.read_table(parts)["step"],
        fastparquet.ParquetFile(files).to_pandas(["step"])["step"],
        duckdb.read_parquet(f"{parts}/*.parquet").select("step").fetchnumpy()["step"],
    ):
        assert np.array_equal(found, expected)
    assert (
        spark.read.parquet(str(parts)).agg(F.sum("step")).first()[0] == expected.sum()
    )

    log.write_text("step,loss\n1,2\n2,3\n")
    board("export", log, "-o", parts)
    assert pq.read_table(parts).num_rows == 2
    board("export", log, "-o", log.parent, status=1)
    assert log.exists()


def test_a_folder_of_parts_replaces_only_an_earlier_export(board, tmp_path):
    log, theirs, ours = tmp_path / "metrics.csv", tmp_path / "theirs", tmp_path / "ours"
    log.write_text("step,loss\n1,2\n2,3\n")
    dataset.write_dataset(pa.table({"mine": [1]}), theirs, format="parquet")
    board("export", log, "-o", theirs, status=1)
    assert pq.read_table(theirs).to_pydict() == {"mine": [1]}

    ours.mkdir(mode=0o700)
    board("export", log, "-o", ours)
    board("export", log, "-o", ours, "--format=csv", status=2)
    assert pq.read_table(ours).num_rows == 2
    assert ours.stat().st_mode & 0o777 == 0o700
