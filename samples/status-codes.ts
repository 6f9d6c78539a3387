// How often each status code was sent in each hour (UTC), from a web server's access log.
//   mrstream --job samples/status-codes.ts samples/access.log
import { csv, defineJob, sum, t } from 'mrstream';

const ENTRY = /\[(\d+)\/(\w+)\/(\d+):([\d:]+ [+-]\d{4})\] "(?:[^"\\]|\\.)*" (\d{3}) /;
const HOUR = 3_600_000;

export default defineJob({
  key: t.tuple(t.timestamp, t.int),
  value: t.int,
  map(line, emit, context) {
    const [, day, month, year, clock, status] = ENTRY.exec(line) ?? [];
    const time = Date.parse(`${day} ${month} ${year} ${clock}`);
    if (Number.isNaN(time)) return context.reject('expected an entry in the Common Log Format');
    emit([Math.floor(time / HOUR) * HOUR, Number(status)], 1);
  },
  reduce: sum,
  output: csv({ hour: t.timestamp, status: t.int, requests: t.int }),
});
