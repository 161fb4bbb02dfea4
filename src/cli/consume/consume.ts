import { givenBack } from '../../client/consumer.js';
import { messageOf } from '../../model/errors.js';
import { Api } from '../client/api.js';
import { connectionNotes } from '../client/connectionNotes.js';
import { endingSignals } from '../signals.js';
import { counted, note } from '../terminal/output.js';
import { TIME_TO_END } from './processGroup.js';
import { runCommand } from './runCommand.js';

export async function consume(
  integration: string,
  [program = '', ...args]: string[],
  { concurrency, timeout }: { concurrency: number; timeout?: number },
): Promise<void> {
  const api = new Api();
  const { stop, force } = endingSignals();
  // A command that cannot be started would fail every later delivery too.
  const unstartable = new AbortController();
  await api.consume(
    integration,
    (offer, signal) =>
      runCommand({ program, args, timeout }, offer, signal).catch((error: unknown) => {
        unstartable.abort(error);
        return givenBack(messageOf(error));
      }),
    {
      ...connectionNotes(`Taking the deliveries of ${integration} from ${api.url}.`),
      concurrency,
      signal: AbortSignal.any([stop, unstartable.signal]),
      force,
      timeToEnd: TIME_TO_END,
      onNotice: note,
      onFinishing: (count) =>
        stop.aborted && note(`Finishing ${counted(count, 'delivery', 'deliveries')}. A second signal stops at once.`),
    },
  );
  unstartable.signal.throwIfAborted();
}
