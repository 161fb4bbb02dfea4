import { ExportConfigDocument, type EffectFragment } from '../../generated/cli/graphql.js';
import { Api } from '../client/api.js';
import { EXIT, Failure } from '../failure.js';
import { withConfig } from '../files/config.js';
import { time } from '../options.js';
import { counted, note, print, printText, report, type JsonOption } from '../terminal/output.js';

interface ApplyOptions extends JsonOption {
  plan?: boolean;
  prune?: boolean;
  discard?: boolean;
  exitCode?: boolean;
  backtest: boolean;
  since?: string;
}

function describeBacktest({ events, newlyBlockedCount, newlyAllowedCount, before, after }: EffectFragment): string {
  const [was, is] = [before.calls?.calls ?? 0, after.calls?.calls];
  const calls = is === undefined ? '' : `, and made ${counted(is, 'call')} instead of ${was}`;
  return `  Of ${counted(events, 'stored event')}, this would have blocked ${newlyBlockedCount} more and allowed ${newlyAllowedCount} more${calls}.`;
}

export async function apply(paths: string[], options: ApplyOptions): Promise<void> {
  const { plan = false, prune = false, discard = false, backtest, since = time('7d') } = options;
  if ((options.exitCode || options.since || !backtest) && !plan)
    throw new Failure(EXIT.usage, '--exit-code, --since and --no-backtest go with --plan.');
  if (discard && !prune) throw new Failure(EXIT.usage, '--discard goes with --prune.');
  const { changes, notCompared } = await withConfig(paths, async (files) => {
    const [api, input] = [new Api(), { files, prune, discard }];
    return plan
      ? api.plan(input, { backtestSince: backtest ? since : undefined })
      : { changes: await api.apply(input), notCompared: [] };
  });
  if (options.exitCode && changes.length > 0) process.exitCode = EXIT.differs;

  report(options, { applied: !plan, changes, ...(plan && { notCompared }) }, () => {
    for (const { action, kind, name, renamedFrom, discards, diff, backtest: tried } of changes) {
      if (renamedFrom) print(`rename ${kind.toLowerCase()} ${renamedFrom} to ${name}`);
      else print(`${action.toLowerCase()} ${kind.toLowerCase()} ${name}`);
      if (renamedFrom && kind === 'SOURCE')
        print(`  Senders must change from /ingest/${renamedFrom} to /ingest/${name}.`);
      if (discards > 0)
        print(`  This discards ${discards} of its deliveries${discard ? '' : ', so it needs --discard'}.`);
      if (tried) print(describeBacktest(tried));
      if (plan) printText(diff.replace(/^(?=.)/gm, '    '));
    }
    const count = counted(changes.length, 'change');
    print(changes.length === 0 ? 'No changes.' : plan ? `Planned ${count}. Nothing was changed.` : `Applied ${count}.`);
  });
  if (notCompared.length > 0)
    note(`Masked values were not compared in ${notCompared.join(', ')}. Only an admin key can compare those.`);
  const created = plan ? [] : changes.filter(({ action }) => action === 'CREATE');
  if (created.length === 0) return;
  // The kinds bring their schemas, which other runs should not wait for.
  const { keyAdvice } = await import('./keyAdvice.js');
  note(...created.flatMap(keyAdvice));
}

export async function exportConfig(): Promise<void> {
  const yaml = await new Api().run(ExportConfigDocument, {});
  // An escape would change the value of plain YAML text, so a file gets the configuration as it is.
  if (process.stdout.isTTY) printText(yaml);
  else process.stdout.write(yaml);
}
