import { testMisreads } from '../formats/misreads.js';

testMisreads(12_000, ['-m', '64K', '--workers', '2', '--no-combiner']);
