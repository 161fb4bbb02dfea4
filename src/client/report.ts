import { messageOf } from '../model/errors.js';
import { fromMillionths } from '../model/money.js';
import { readReport } from '../model/report.js';

export interface Result {
  cost?: number | null;
  url?: string | null;
  summary?: string | null;
}

/** The fields that the server will take. The work has been paid for, so a bad link must not lose the cost or the run. */
export function validResult(given: object, onIgnored: (reason: string) => void): Result {
  const valid = Object.entries(given).filter(([key, value]) => {
    try {
      return readReport({ [key]: value });
    } catch (error) {
      onIgnored(messageOf(error));
      return false;
    }
  });
  const { cost, url, summary } = readReport(Object.fromEntries(valid));
  return { cost: cost && fromMillionths(cost), url, summary };
}
