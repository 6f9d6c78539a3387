// Writes a Parquet file of so many rows, whose values are too wide for a cell. Its pages are as large as DuckDB's.
import { writeFileSync } from 'node:fs';
import { parquetWriteBuffer } from 'hyparquet-writer';

const [path, rows] = process.argv.slice(2);
const column = (name, type, valueAt) => ({
  name,
  type,
  encoding: 'PLAIN',
  data: Array.from({ length: Number(rows) }, (_, row) => valueAt(row)),
});
const columnData = [
  column('id', 'INT64', (row) => 2n ** 60n + BigInt(row)),
  column('uuid', 'UUID', (row) => Buffer.from(row.toString(16).padStart(32, '0'), 'hex')),
];
writeFileSync(path, Buffer.from(parquetWriteBuffer({ columnData, rowGroupSize: 122_880, pageSize: 4 << 20 })));
