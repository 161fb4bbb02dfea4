// pg-boss with batching: `send` or `insert` in, and `work` with a batch size out. It polls at its shortest interval, does not sort
// by priority, and is told to fetch again at once after a full batch, so that it never sleeps on a backlog.
import PgBoss from 'pg-boss';
import { serveIntake } from './intake.js';
import { BATCH, deliver, groupCommit, GROUPED, type Body } from './job.js';

const name = 'deliver';
const boss = await new PgBoss(process.env.DATABASE_URL!).start();
await boss.createQueue(name);

const options = { batchSize: BATCH, pollingIntervalSeconds: 0.5, priority: false };
const worker: string = await boss.work<Body>(name, options, async (jobs) => {
  await Promise.all(jobs.map(({ id, data }) => deliver(id, data)));
  if (jobs.length === BATCH) boss.notifyWorker(worker);
});
const sendEach = (data: Body): Promise<unknown> => boss.send(name, data);
serveIntake(GROUPED ? groupCommit((bodies) => boss.insert(bodies.map((data) => ({ name, data })))) : sendEach);
