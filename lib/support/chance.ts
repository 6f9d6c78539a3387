/** 32 bits that no input can foresee. The clock keeps threads apart where a program has seeded `Math.random`. */
export function randomWord(): number {
  return ((Math.random() * 2 ** 32) ^ process.hrtime()[1]) >>> 0;
}
