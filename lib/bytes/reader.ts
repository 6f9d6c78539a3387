import { Page } from './page.js';

const NO_PAGE = new Page(Buffer.alloc(0));

/** A position in an encoded key or value, and where that ends. */
export class Reader {
  page: Page = NO_PAGE;
  bytes: Buffer = NO_PAGE.bytes;
  at = 0;
  end = 0;

  static over(bytes: Buffer): Reader {
    return new Reader().on(new Page(bytes)).span(0, bytes.length);
  }

  on(page: Page): this {
    this.page = page;
    this.bytes = page.bytes;
    return this;
  }

  span(start: number, end: number): this {
    this.at = start;
    this.end = end;
    return this;
  }
}
