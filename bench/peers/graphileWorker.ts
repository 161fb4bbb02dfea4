// graphile-worker with the batching that its performance guide advises: `addJobs` in, a local queue out, and
// completions written together. Logging is off. It is woken by NOTIFY.
import { Logger, makeWorkerUtils, run } from 'graphile-worker';
import { serveIntake } from './intake.js';
import { BATCH, CONCURRENCY, deliver, groupCommit, type Body } from './job.js';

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
serveIntake(groupCommit((bodies) => queue.addJobs(bodies.map((payload) => ({ identifier: 'deliver', payload })))));
