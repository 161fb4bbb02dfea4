// What `sluice-gateway/client` exports.
export { SluiceClient } from './client.js';
export type {
  ActivityChoice,
  ActivityEntry,
  Change,
  Plan,
  ConfigInput,
  EventSearch,
  Receipt,
  Resuming,
  SendOptions,
} from './client.js';
export type { ConsumeOptions, Ending, Handler, Offer } from './consumer.js';
export { SluiceError, type ErrorCode } from './errors.js';
export type { Explained, ExplainOptions, Story } from './explain.js';
export type { Call, Connection, Operation } from './transport.js';
