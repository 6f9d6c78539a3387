#!/usr/bin/env bash
# Runs a job on Spark's standalone master and two workers, each in a network namespace of its own. One worker is killed
# while it maps, and the other while it reduces. The parts must be those of a local run.
# It needs iproute2, and leave to make namespaces. All of them lie within a new one, so the machine's network is not touched,
# and every process ends with the script.
set -euo pipefail
[[ ${1:-} == inside ]] || exec unshare --map-root-user --net --mount --pid --fork --mount-proc --kill-child bash "$0" inside

ROOT=$(cd "$(dirname "$0")/../.." && pwd)
mrstream() { node "$ROOT/bin/mrstream.js" "$@"; }
WORK=$(mktemp -d)
trap 'status=$?; ((status == 0)) || tail -n 25 "$WORK"/*.log; rm -rf "$WORK"' EXIT
cd "$WORK"

mount -t tmpfs none /run
ip link set lo up
ip link add hub type bridge
ip address add 10.77.0.1/24 dev hub
ip link set hub up
declare -A ADDRESS=([master]=10.77.0.2 [one]=10.77.0.3 [two]=10.77.0.4)
for host in "${!ADDRESS[@]}"; do
  ip netns add "$host"
  ip link add "to-$host" type veth peer name eth0 netns "$host"
  ip link set "to-$host" master hub up
  ip -n "$host" address add "${ADDRESS[$host]}/24" dev eth0
  ip -n "$host" link set eth0 up
  ip -n "$host" link set lo up
done
# There is no name server to ask, and Java would wait for one.
{ echo "127.0.0.1 localhost $(hostname)"; echo '10.77.0.1 driver'; for host in "${!ADDRESS[@]}"; do echo "${ADDRESS[$host]} $host"; done; } > hosts
mount --bind hosts /etc/hosts

mkdir conf data
export HADOOP_CONF_DIR=$WORK/conf SPARK_LOCAL_IP=10.77.0.1
cat > conf/core-site.xml << END
<configuration><property><name>fs.viewfs.mounttable.site.link./data</name><value>file:$WORK/data</value></property></configuration>
END
node "$ROOT/test/bench/gen.mjs" words 40000 > data/words.txt

# In each phase, the first task on the doomed worker says so and waits for its end.
cat > job.js << 'END'
import { existsSync, writeFileSync } from 'node:fs';
function stall(phase, doomed, { params }) {
  if (process.env.TEST_HOST !== doomed || existsSync(`${params.marks}/${phase}`)) return;
  writeFileSync(`${params.marks}/${phase}`, '');
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}
let [hasMapped, hasReduced] = [false, false];
export default {
  map(line, emit, context) {
    if (!hasMapped) stall('map', 'one', context);
    hasMapped = true;
    for (const word of line.split(' ')) emit(word, context.offset);
  },
  reduce(word, offsets, context) {
    if (!hasReduced) stall('reduce', 'two', context);
    hasReduced = true;
    return [...offsets].join(' ');
  },
};
END

start() {
  local host=$1
  shift
  TEST_HOST=$host SPARK_LOCAL_IP=${ADDRESS[$host]} SPARK_DAEMON_MEMORY=512m ip netns exec "$host" spark-class "$@" >> "$host.log" 2>&1 &
  disown
}
start_worker() { start "$1" org.apache.spark.deploy.worker.Worker --cores 1 --memory 1g --work-dir "$WORK/work-$1" spark://10.77.0.2:7077; }
await() { timeout 180 bash -c "until $1; do sleep 0.2; done"; }
kill_host() { ip netns pids "$1" | xargs kill -9; }

start master org.apache.spark.deploy.master.Master --host 10.77.0.2
await 'grep -qs "New state: ALIVE" master.log'
start_worker one
start_worker two
await '(($(grep -c "Registering worker" master.log) == 2))'

JOB=(--job job.js --set "marks=$WORK" --reducers 6)
mrstream "${JOB[@]}" data --output local
mrstream "${JOB[@]}" viewfs://site/data --output cluster --verbose --spark spark://10.77.0.2:7077 \
  --spark-conf "spark.mrstream.node=$(command -v node)" --spark-conf spark.mrstream.splitSize=400000 \
  --spark-conf spark.executor.memory=512m --spark-conf spark.ui.enabled=false 2> run.log &
run=$!
await 'test -e map'
kill_host one
start_worker one
await 'test -e reduce'
kill_host two
wait $run
diff -r local cluster
test -s cluster/part-r-00005
echo 'The parts are those of a local run, with a worker killed in each phase.'
