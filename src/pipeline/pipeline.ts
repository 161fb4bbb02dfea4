import type { Outbound } from '../network/contract.js';
import { Catalog } from './catalog/catalog.js';
import { restoreBlueprintChecks } from './catalog/upgrade.js';
import { CommitFollower } from './cluster/commitFollower.js';
import { Leases } from './cluster/leases.js';
import type { ServerTokens } from './connections/credentials.js';
import { ServiceClients } from './connections/serviceClients.js';
import { BrokerSources } from './consume/brokerSources.js';
import { Decider } from './decide/decider.js';
import { DeliveryTimers } from './deliver/deliveryTimers.js';
import { DeliveryWorkers } from './deliver/deliveryWorkers.js';
import { Messages } from './deliver/messages.js';
import { Replies } from './deliver/replies.js';
import { startErasing } from './erase/eraser.js';
import { Feed } from './feed/feed.js';
import { CommentWriter } from './feedback/commentWriter.js';
import { Ingest } from './intake/ingest.js';
import { Webhooks } from './intake/webhooks/webhooks.js';
import { startMonitor } from './monitor/monitor.js';
import { Poller } from './poll/poller.js';
import { Samples } from './poll/samples.js';
import type { Services } from './services.js';
import { WordIndexer } from './upkeep/wordIndexer.js';

export interface Pipeline extends Services {
  leases: Leases;
  ingest: Ingest;
  clients: ServiceClients;
  poller: Poller;
  brokers: BrokerSources;
  samples: Samples;
  webhooks: Webhooks;
  commits: CommitFollower;
  feed: Feed;
  messages: Messages;
  replies: Replies;
  deliveryWorkers: DeliveryWorkers;
  wordIndexer: WordIndexer;
  /** Lets work under way finish. The store stays open. */
  stop(): Promise<void>;
}

interface PipelineOptions extends Omit<Services, 'catalog'> {
  outbound: Outbound;
  /** Where users reach this server, with no slash at the end. */
  publicUrl: string;
  serverTokens: ServerTokens;
}

/** Starts everything that happens to an event after it has been read. */
export async function startPipeline(options: PipelineOptions): Promise<Pipeline> {
  const { store, log, timings, outbound, publicUrl, serverTokens } = options;
  const catalog = new Catalog(store, log);
  await catalog.reach();
  const services: Services = { store, catalog, log, timings };
  await restoreBlueprintChecks(services);
  const leases = new Leases(services);
  const decider = new Decider(services, leases);
  const ingest = new Ingest(services, decider);
  const clients = new ServiceClients(services, serverTokens);
  const poller = new Poller(services, leases, ingest, clients);
  const brokers = new BrokerSources(services, leases, ingest, outbound);
  const webhooks = new Webhooks(services, leases, ingest, clients);
  const monitor = startMonitor(services, leases, ingest);
  const commits = new CommitFollower(services);
  const feed = new Feed(services, commits);
  const messages = new Messages(services, commits);
  const replies = new Replies(services, ingest, messages);
  const deliveryWorkers = new DeliveryWorkers({ ...services, outbound, messages, replies, publicUrl }, leases, commits);
  const wordIndexer = new WordIndexer(services);
  const workers = [
    wordIndexer,
    catalog,
    feed,
    commits,
    decider,
    deliveryWorkers,
    new DeliveryTimers(services, leases, commits),
    startErasing(services, leases, commits),
    new CommentWriter({ ...services, publicUrl }, leases, clients),
  ];
  await leases.start();

  return {
    ...services,
    leases,
    ingest,
    clients,
    poller,
    brokers,
    samples: new Samples(poller.signal),
    webhooks,
    commits,
    feed,
    messages,
    replies,
    deliveryWorkers,
    wordIndexer,
    async stop() {
      await Promise.all([poller.stop(), brokers.stop(), webhooks.stop(), monitor.stop()]);
      await leases.stop();
      await Promise.all(workers.map((worker) => worker.stop()));
      await ingest.counts.stop();
    },
  };
}
