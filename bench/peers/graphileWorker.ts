// graphile-worker with the batching that its performance guide advises: a local queue out, `addJobs` in when
// inserts are grouped, and completions written together. Logging is off. It is woken by NOTIFY.
import { Logger, makeWorkerUtils, run } from 'graphile-worker';
import { serveIntake } from './intake.js';
import { BATCH, CONCURRENCY, deliver, groupCommit, GROUPED, type Body } from './job.js';

const connectionString = process.env.DATABASE_URL;
const logger = new Logger(() => () => {});

await run({
  logger,
  noHandleSignals: true,
  taskList: { deliver: (payload, { job }) => deliver(job.id, payload as Body) },
  preset: {
    worker: {
      connectionString,
      concurrentJobs: CONCURRENCY,
      localQueue: { size: BATCH },
      completeJobBatchDelay: 250,
      failJobBatchDelay: 250,
    },
  },
});
const queue = await makeWorkerUtils({ connectionString, logger });
const addEach = (payload: Body): Promise<unknown> => queue.addJob('deliver', payload);
const addAll = groupCommit((bodies) => queue.addJobs(bodies.map((payload) => ({ identifier: 'deliver', payload }))));
serveIntake(GROUPED ? addAll : addEach);
