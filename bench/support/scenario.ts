import type { Row } from './report.js';

export interface Options {
  quick: boolean;
  seed: number;
  /** The folder for CPU profiles. */
  profile?: string;
}

/** It throws when a side gives a wrong result. What it has started is cleaned up after it. */
export type Scenario = (options: Options) => AsyncIterable<Row>;
