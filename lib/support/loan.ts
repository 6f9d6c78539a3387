/** A value that passes down a pipeline while its maker waits to use its memory again. */
export class Loan<T> {
  readonly returned: Promise<void>;
  /** The borrower must not touch the value afterwards. */
  giveBack!: () => void;

  constructor(readonly value: T) {
    this.returned = new Promise((resolve) => {
      this.giveBack = resolve;
    });
  }
}

/** Asks for each value only once the one before it has been given back. */
export async function* lending<T>(values: AsyncIterable<T> | Iterable<T>): AsyncGenerator<Loan<T>> {
  for await (const value of values) {
    const loan = new Loan(value);
    yield loan;
    await loan.returned;
  }
}

/** Each value is valid until the next is asked for. */
export async function* borrowing<T>(loans: AsyncIterable<Loan<T>>): AsyncGenerator<T> {
  for await (const loan of loans) {
    yield loan.value;
    loan.giveBack();
  }
}
