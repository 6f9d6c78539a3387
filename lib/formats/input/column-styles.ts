import type { CellObserver, CellStyle } from '../../types/cell-style.js';
import type { Layout } from './block.js';
import { folderValue } from './folder-columns.js';
import type { Observation } from './observations.js';

/** Hears what reading has to tell. */
export interface Listener {
  warn(message: string): void;
  observe(observation: Observation): void;
}

/** How each column of one file is to be read. It passes on what their cells show, once each. */
export class ColumnStyles {
  private readonly styles = new Map<string, CellStyle>();

  constructor(
    private readonly layout: Pick<Layout, 'style' | 'columns' | 'folders'>,
    private readonly file: string | undefined,
    private readonly listener: Listener,
  ) {}

  readonly of = (column: string): CellStyle => {
    return this.styles.get(column) ?? this.styles.set(column, this.make(column)).get(column)!;
  };

  private make(column: string): CellStyle {
    const { style, columns } = this.layout;
    const described = columns.find(({ name }) => name === column);
    const seen = new Set<string>();
    const observer: CellObserver = {
      warn: this.listener.warn,
      see: (trait, value, detail) => {
        if (!seen.has(value))
          this.listener.observe({ trait, column, value, detail, file: trait === 'mark' ? this.file : undefined });
        seen.add(value);
      },
      hasSeenMark: (mark) => seen.has(mark),
    };
    const decimal = style.decimal ?? described?.decimal;
    return {
      ...style,
      decimal,
      isInferred: decimal !== style.decimal,
      currency: described?.currency,
      observer,
      folderValue: folderValue(this.layout.folders, column),
    };
  }
}
