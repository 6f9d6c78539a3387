"""Runs one mrstream job on Spark, which schedules, shuffles and retries.

Every task is a node child that runs the bundled job. Python only moves large pieces of bytes.
Usage: spark-submit driver.py plan.json
"""

import base64
import contextlib
import copy
import fcntl
import functools
import itertools
import json
import math
import os
import pathlib
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import threading
import uuid

# spark-submit offers PySpark as a zip, which takes a second to compile. If pip or conda installed it, it is compiled already.
if os.environ.get("SPARK_HOME") in (os.path.join(entry, "pyspark") for entry in sys.path):
    sys.path = [entry for entry in sys.path if not entry.endswith("pyspark.zip")]

from pyspark import AccumulatorParam, SparkConf, SparkContext, SparkFiles, StorageLevel

CHUNK = 1 << 20
# Twice Hadoop's block, because each task spends its first second compiling.
LARGEST_SPLIT = 256 << 20
LENGTHS = "<II"
FAILURE = "mrstream failure "
# Without this, node sets 10 GB of address space aside for each WebAssembly memory, and YARN counts that.
NODE_FLAGS = ["--disable-wasm-trap-handler"]


class Refusal(Exception):
    """Something is wrong with the paths."""


def failure(portable):
    """An exception whose text survives being wrapped by Spark."""
    return RuntimeError(FAILURE + base64.b64encode(json.dumps(portable).encode()).decode())


# Reading any path that Spark can. A task has no way into its executor's JVM, so it starts a small one.


def open_remote(path, hadoop):
    # This module is made anew for each task, and sys is not.
    gateways = vars(sys).setdefault("mrstream_gateways", [])
    if not gateways:
        from py4j.java_gateway import JavaGateway

        homes = [os.path.dirname(entry) for entry in sys.path if entry.endswith(".jar")]
        homes += [os.path.join(os.environ.get("SPARK_HOME", ""), "jars"), SparkFiles.getRootDirectory(), "."]
        jars = [os.path.join(home, name) for home in homes if os.path.isdir(home) for name in os.listdir(home)]
        py4j = next(jar for jar in jars if os.path.basename(jar).startswith("py4j"))
        site = [os.environ.get(name) for name in ("HADOOP_CONF_DIR", "SPARK_DIST_CLASSPATH")]
        classpath = os.pathsep.join([*(os.path.join(home, "*") for home in homes), *filter(None, site)])
        gateways.append(JavaGateway.launch_gateway(jarpath=py4j, classpath=classpath, die_on_exit=True, enable_auth=True))
    classes = gateways[0].jvm.org.apache.hadoop
    conf = classes.conf.Configuration(False)
    conf.addResource(gateways[0].jvm.java.io.ByteArrayInputStream(hadoop.encode()))
    place = classes.fs.Path(path)
    return place.getFileSystem(conf).open(place)


def read(file, start, end, hadoop, size=CHUNK):
    stream = open(file["path"], "rb") if file["isLocal"] else open_remote(file["path"], hadoop)
    try:
        stream.seek(start)
        while start < end:
            wanted = min(size, end - start)
            chunk = stream.read(wanted) if file["isLocal"] else stream.readNBytes(wanted)
            if not chunk:
                raise OSError(file["name"] + " was cut short while it was being read")
            start += len(chunk)
            yield chunk
    finally:
        stream.close()


def is_parquet(file, hadoop):
    return b"".join(read(file, 0, min(file["size"], 4), hadoop)) in (b"PAR1", b"PARE")


@contextlib.contextmanager
def local_path(file, is_needed, hadoop):
    """Where a task can read the file itself. One that is not local is fetched if that is needed, and otherwise has none."""
    if file["isLocal"] or not is_needed:
        yield file["path"] if file["isLocal"] else None
        return
    with tempfile.NamedTemporaryFile(dir=scratch_directory()) as fetched:
        fetched.writelines(read(file, 0, file["size"], hadoop))
        fetched.flush()
        yield fetched.name


def scratch_directory():
    return next(filter(os.path.isdir, os.environ.get("SPARK_LOCAL_DIRS", "").split(",")), None)


def next_line(file, position, hadoop):
    """Where the first line that starts after `position` does."""
    for chunk in read(file, position, file["size"], hadoop, 1 << 16):
        if b"\n" in chunk:
            return position + chunk.index(b"\n") + 1
        position += len(chunk)
    return file["size"]


# Speaking to a node task. Each frame is two lengths, a JSON header and bytes.


def framed(frames):
    for header, payload in frames:
        text = json.dumps(header).encode()
        yield struct.pack(LENGTHS, len(text), len(payload)) + text
        yield payload


def feed(child, task, chunks, faults):
    try:
        for source in (framed([(task, b"")]), chunks):
            for chunk in source:
                child.stdin.write(chunk)
        child.stdin.close()
    except BrokenPipeError:
        pass  # The task has read all it needs, or has failed and will say why.
    except BaseException as fault:
        faults.append(fault)
        child.kill()


def run_task(node, bundle, task, chunks):
    """Yields the task's frames. They come on a pipe of their own, which nothing that the job prints can spoil."""
    ours, theirs = os.pipe()
    try:
        child = subprocess.Popen([node, *NODE_FLAGS, bundle, str(theirs)], stdin=subprocess.PIPE, stdout=2, pass_fds=[theirs])
    except OSError as error:
        raise failure({"thrown": f"cannot start {node} on an executor ({error}); name it with --spark-conf spark.mrstream.node=PATH"})
    finally:
        os.close(theirs)
    # Linux lets a pipe hold a whole piece, so that neither end waits for the other within one.
    with contextlib.suppress(AttributeError, OSError):
        for pipe in (ours, child.stdin):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, CHUNK)
    faults = []
    feeder = threading.Thread(target=feed, args=(child, task, chunks, faults), daemon=True)
    feeder.start()
    try:
        with os.fdopen(ours, "rb") as frames:
            while len(lengths := frames.read(8)) == 8:
                text, payload = [frames.read(length) for length in struct.unpack(LENGTHS, lengths)]
                if (len(text), len(payload)) != struct.unpack(LENGTHS, lengths):
                    break
                header = json.loads(text)
                if header["kind"] == "failure":
                    raise failure(header["error"])
                if header["kind"] == "end":
                    feeder.join()
                    return
                yield header, payload
        feeder.join()
        raise faults[0] if faults else failure({"thrown": f"a task ended with code {child.wait()} before its work was done"})
    finally:
        child.kill()
        child.wait()


class ByTask(AccumulatorParam):
    """A task that runs twice is counted once."""

    def zero(self, value):
        return {}

    def addInPlace(self, ours, theirs):
        ours.update(theirs)
        return ours


class Tasks:
    """What executors need to run tasks."""

    def __init__(self, context, files):
        self.node = context.getConf().get("spark.mrstream.node", "node")
        # All of Hadoop's settings as the driver has them, from the site's files too, in XML.
        settings = context._jvm.java.io.StringWriter()
        if not all(file["isLocal"] for file in files):
            context._jsc.hadoopConfiguration().writeXml(settings)
        self.hadoop = settings.toString()
        self.reports = context.accumulator({}, ByTask())
        self.layout = None
        self.timed_columns = []

    def run(self, task, chunks):
        shared = {"layout": self.layout, "timedColumns": self.timed_columns}
        for header, payload in run_task(self.node, SparkFiles.get("task.mjs"), {**task, **shared}, chunks):
            if header["kind"] == "report":
                order = (task.get("step", -1), task["index"])
                self.reports.add({order: (header["timedColumns"], base64.b64encode(payload).decode())})
            else:
                yield header, payload

    def at_lines(self, file, *edges):
        body = file["head"]["size"]
        return [body if edge <= body else next_line(file, edge, self.hadoop) for edge in edges]

    def on_split(self, kind, index, split):
        file, start, end = split
        # Parquet is read from its end, so it cannot come through a pipe.
        parquet = is_parquet(file, self.hadoop)
        if file.get("head") and not parquet:
            start, end = self.at_lines(file, start, end)
        with local_path(file, parquet, self.hadoop) as path:
            task = {"kind": kind, "index": index, "file": file, "start": start, "end": end, "path": path, "isParquet": parquet}
            yield from self.run(task, [] if path else read(file, start, end, self.hadoop))

    def ask(self, kind, split):
        return [header["answer"] for header, _ in self.on_split(kind, 0, split)][0]

    def probe(self, file):
        return self.ask("probe", (file, 0, file["size"]))

    def ends_cleanly(self, split):
        """Only a split that has a quote can end inside one."""
        chunks = read(split[0], *self.at_lines(*split), self.hadoop)
        return not any(b'"' in chunk for chunk in chunks) or self.ask("scan", split)

    def on_frames(self, task, index, frames):
        return self.run({**task, "index": index}, framed(frames))


# The job.


def is_hidden(name):
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def list_inputs(context, plan):
    def under(system, status, name):
        if not status.isDirectory():
            yield {"name": name, "path": status.getPath().toString(), "size": status.getLen(), "isLocal": False}
            return
        children = {child.getPath().getName(): child for child in system.listStatus(status.getPath())}
        for child in sorted(name for name in children if not is_hidden(name)):
            yield from under(system, children[child], name.rstrip("/") + "/" + child)

    files = []
    for given in plan["inputs"]:
        if given["isLocal"]:
            files.append(given)
            continue
        path = context._jvm.org.apache.hadoop.fs.Path(given["path"])
        system = path.getFileSystem(context._jsc.hadoopConfiguration())
        is_wanted = lambda name: name == path.getName() or not is_hidden(name)
        matches = [status for status in system.globStatus(path) or [] if is_wanted(status.getPath().getName())]
        if not matches:
            raise Refusal(f"cannot read {given['name']}: no such file or directory")
        for status in matches:
            files += [{**file, "input": given["input"]} for file in under(system, status, status.getPath().toString())]
    return [{**file, "number": number} for number, file in enumerate(files)]


def each(context, items, work):
    return context.parallelize(items, len(items)).map(work).collect() if items else []


def probe(context, tasks, files, plan):
    """What each file's head says. For one local file, a job would take longer to start than to run."""
    if len(files) != 1 or not files[0]["isLocal"]:
        return each(context, files, tasks.probe)
    on_driver = copy.copy(tasks)
    on_driver.node = plan["node"]
    return [on_driver.probe(files[0])]


def plan_splits(context, tasks, files, plan):
    """A file is cut at line breaks, unless its head says it cannot be, or a cut falls inside quotes."""
    # Each core gets the same number of splits, so that none is idle in the last round.
    share = sum(file["size"] for file in files) // context.defaultParallelism + 1
    even = math.ceil(share / math.ceil(share / LARGEST_SPLIT))
    size = int(context.getConf().get("spark.mrstream.splitSize", str(max(even, CHUNK))))
    probed = [file for file in files if file["size"] > size or file["number"] == 0]
    for file, answer in zip(probed, probe(context, tasks, probed, plan)):
        if file["number"] == 0:
            tasks.layout = answer["head"]["layout"]
        if answer["isSplittable"] and file["size"] > size:
            file["head"] = answer["head"]

    def splits_of(file):
        starts = range(0, file["size"], size) if file.get("head") else [0]
        return [(file, start, min(start + size, file["size"]) if file.get("head") else file["size"]) for start in starts]

    quoted = [split for file in files if file.get("head") and "table" in file["head"]["layout"] for split in splits_of(file)[:-1]]
    for (file, _, _), is_clean in zip(quoted, each(context, quoted, tasks.ends_cleanly)):
        if not is_clean:
            file["head"] = None
    return [split for file in files for split in splits_of(file)]


def shuffled(frames, partitions):
    def keyed(index, items):
        return (((frame[0]["partition"], index, order), frame) for order, frame in enumerate(items))

    return frames.mapPartitionsWithIndex(keyed).partitionBy(partitions, lambda key: key[0])


def in_order(items):
    """Sorts frames by their keys. Their bytes wait in a file, so that only the keys take memory."""
    with tempfile.TemporaryFile(dir=scratch_directory()) as held:
        pieces = [(key, header, held.tell(), held.write(payload)) for key, (header, payload) in items]
        for _, header, position, size in sorted(pieces, key=lambda piece: piece[0]):
            held.seek(position)
            yield header, held.read(size)


def cut_in_order(context, tasks, frames, step, plan):
    """The map's output is kept while its sample becomes split points, so that map runs once."""
    is_offer = lambda frame: frame[0]["kind"] == "candidates"
    # A task's candidates go before its pieces, and are also kept apart, so that fetching them reads nothing else.
    frames = frames.mapPartitions(lambda items: in_order((not is_offer(frame), frame) for frame in items))
    frames.persist(StorageLevel.DISK_ONLY)
    offered = frames.mapPartitions(functools.partial(itertools.takewhile, is_offer)).persist(StorageLevel.DISK_ONLY)
    # Counting runs the map tasks side by side.
    offered.count()
    candidates = offered.toLocalIterator(prefetchPartitions=True)
    [(header, _)] = run_task(plan["node"], plan["bundle"], {"kind": "points", "step": step}, framed(candidates))
    pieces = frames.filter(lambda frame: not is_offer(frame))
    task = {"kind": "cut", "step": step, "points": header["answer"]}
    return pieces.mapPartitionsWithIndex(functools.partial(tasks.on_frames, task)), header["answer"]


def part_name(number, plan):
    return f"part-{'r' if plan['steps'][-1]['reducers'] else 'm'}-{number:05}{'.gz' if plan['gzip'] else ''}"


def write_by_tasks(work, directory, plan):
    """Where the parts are plain files, their bytes need not pass through Python and the JVM."""
    attempts = os.path.join(directory, "_temporary")
    os.makedirs(attempts)
    names = work({"directory": attempts, "isGzipped": plan["gzip"]}).map(lambda frame: frame[0]["answer"]).collect()
    for number, name in enumerate(names):
        os.rename(os.path.join(attempts, name), os.path.join(directory, part_name(number, plan)))
    shutil.rmtree(attempts, ignore_errors=True)
    pathlib.Path(directory, "_SUCCESS").touch()


def write_by_hadoop(context, work, system, directory, plan):
    context._jsc.hadoopConfiguration().setBoolean("mapreduce.output.fileoutputformat.compress", plan["gzip"])
    # This ends each record with the line break that the task left off. Saving pairs would name the parts as we
    # do, but PySpark would first run one reduce task an extra time, to look at a pair.
    codec = "org.apache.hadoop.io.compress.GzipCodec" if plan["gzip"] else None
    work({}).map(lambda frame: frame[1]).saveAsTextFile(directory.toString(), codec)
    for status in system.listStatus(directory):
        if found := re.match(r"part-(\d+)", status.getPath().getName()):
            if not system.rename(status.getPath(), directory.suffix("/" + part_name(int(found[1]), plan))):
                raise Refusal(f"cannot rename {status.getPath().toString()}")


def save(context, work, plan):
    """`work` adds its argument to the last tasks, and gives their frames."""
    hadoop = context._jvm.org.apache.hadoop
    target = hadoop.fs.Path(plan["output"])
    system = target.getFileSystem(context._jsc.hadoopConfiguration())
    aside = hadoop.fs.Path(target.getParent(), f".{target.getName()}.{uuid.uuid4().hex}")
    try:
        if system.getUri().getScheme() == "file":
            write_by_tasks(work, aside.toUri().getPath(), plan)
        else:
            write_by_hadoop(context, work, system, aside, plan)
        if system.exists(target) or not system.rename(aside, target):
            raise Refusal(f"cannot put the result at {plan['output']}; another run may have written it first")
    finally:
        system.delete(aside, True)


def reduced(tasks, pieces, task, more):
    """A partition's pieces come in any order, and its task needs that of the input."""
    return pieces.mapPartitions(in_order).mapPartitionsWithIndex(functools.partial(tasks.on_frames, {**task, **more}))


def run_job(context, plan):
    target = context._jvm.org.apache.hadoop.fs.Path(plan["output"])
    if target.getFileSystem(context._jsc.hadoopConfiguration()).exists(target):
        raise Refusal(f"--output: {plan['output']} exists already")
    context.addFile(pathlib.Path(plan["bundle"]).as_uri())
    files = list_inputs(context, plan)
    tasks = Tasks(context, files)
    splits = plan_splits(context, tasks, files, plan)
    frames = context.parallelize(list(enumerate(splits)), max(len(splits), 1)).flatMap(lambda item: tasks.on_split("map", *item))
    for step, settings in enumerate(plan["steps"]):
        parts = settings["reducers"] or (max(len(files), 1) if step == 0 else 1)
        points = None
        if settings["isCutLater"]:
            frames, points = cut_in_order(context, tasks, frames, step, plan)
        task = {"kind": "reduce" if settings["reducers"] else "write", "step": step}
        pieces = shuffled(frames, parts)
        if step == 0 and plan["needsTimedColumns"]:
            # How a column of dates prints depends on every map task, so those must end first. Spark keeps their shuffle.
            context.runJob(pieces, lambda _: [], [0])
            tasks = copy.copy(tasks)
            tasks.timed_columns = sorted({name for names, _ in tasks.reports.value.values() for name in names})
        work = functools.partial(reduced, tasks, pieces, task)
        frames = work({})
    save(context, work, plan)
    reports = [report for _, (_, report) in sorted(tasks.reports.value.items())]
    return {"reports": reports, "parts": parts, "points": points, "layout": tasks.layout}


def main():
    with open(sys.argv[1], encoding="utf-8") as source:
        plan = json.load(source)
    # This bounds what Python gathers for the shuffle. Spark's own default is 512m.
    context = SparkContext(conf=SparkConf().setIfMissing("spark.python.worker.memory", "128m"))
    try:
        result = run_job(context, plan)
    except Refusal as refusal:
        result = {"error": {"thrown": str(refusal)}}
    except Exception as error:
        found = re.search(FAILURE + "([A-Za-z0-9+/=]+)", str(error))
        if not found:
            raise
        result = {"error": json.loads(base64.b64decode(found[1]))}
    finally:
        # context.stop() would then wait a second for one of PySpark's threads, which ends with the process anyway.
        context._jsc.stop()
    with open(plan["result"], "w", encoding="utf-8") as sink:
        json.dump(result, sink)
    if "error" in result:
        sys.exit(f"mrstream: {result['error'].get('message') or result['error'].get('thrown')}")


if __name__ == "__main__":
    main()
