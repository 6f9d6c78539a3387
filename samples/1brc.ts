// The One Billion Row Challenge: each station's lowest, mean and highest temperature, in the challenge's own format.
//   mrstream --job samples/1brc.ts samples/measurements.txt
import { count, csv, defineJob, folds, max, min, steps, sum, t } from 'mrstream';

type Summary = { min: number; max: number; sum: number; count: number };

const summarise = defineJob({
  input: csv({ station: t.bytes, temperature: t.decimal(1) }, { delimiter: ';', header: false, quote: false }),
  key: t.bytes,
  value: t.decimal(1),
  map(row, emit) {
    emit(row.station, row.temperature);
  },
  reduce: folds({ min, max, sum, count }),
});

const present = defineJob({
  key: t.tuple(t.text),
  groupBy: 0, // One group, in the order of the stations' names.
  value: t.text,
  map([station, { min, max, sum, count }]: [string, Summary], emit) {
    // In whole tenths, so that a tie is exact. Math.round sends it up, as the challenge asks.
    const mean = Math.round(Math.round(sum * 10) / count) / 10;
    emit([station], `${station}=${[min, mean, max].map((degrees) => degrees.toFixed(1)).join('/')}`);
  },
  *reduce(_key, stations) {
    yield `{${[...stations].join(', ')}}`;
  },
});

export default steps(summarise, present);
