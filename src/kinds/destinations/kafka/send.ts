import { setImmediate } from 'node:timers/promises';
import kafkajs, { type Message as KafkaRecord } from 'kafkajs';
import { kafkaClient, kafkaFailure } from '../../brokers/kafka.js';
import { securityOf, type KafkaSettings } from '../../brokers/settings.js';
import { SharedConnection } from '../../brokers/sharedConnection.js';
import type { Failure, Message, Outcome, Sender, SenderContext } from '../contract.js';
import { cloudEventOf } from '../message.js';

/** Half of what a broker takes by default. */
const REQUEST_BYTES = 512 * 1024;
const HEADER_BYTES = 256;
/** A broker's answers that one record may have caused, and those after which the records may have been written. */
const BAD_RECORD = /^(?:MESSAGE_TOO_LARGE|RECORD_LIST_TOO_LARGE|INVALID_RECORD|CORRUPT_MESSAGE)$/;
const MAYBE_WRITTEN = /^(?:REQUEST_TIMED_OUT|NOT_ENOUGH_REPLICAS_AFTER_APPEND)$/;

interface Waiting {
  record: KafkaRecord & { value: Buffer };
  settle: (outcome: Outcome) => void;
}

function recordOf(message: Message): Waiting['record'] {
  const http = cloudEventOf(message);
  const headers: Record<string, string> = {};
  // Kafka's binding has an underscore in its prefix, and plain UTF-8 in its values.
  for (const [name, value] of Object.entries(http.headers)) {
    if (name.startsWith('ce-')) headers[`ce_${name.slice(3)}`] = decodeURIComponent(value);
    else headers[name] = value;
  }
  return { key: message.event.issueRef, value: http.body, headers };
}

function failureOf({ name, type }: { name: string; type: string }): Failure {
  if (BAD_RECORD.test(type)) return 'rejected';
  if (type.endsWith('AUTHORIZATION_FAILED')) return 'refused';
  if (MAYBE_WRITTEN.test(type) || name === 'KafkaJSRequestTimeoutError') return 'unanswered';
  return name.startsWith('KafkaJSConnection') ? 'interrupted' : 'unavailable';
}

export function openKafka(settings: KafkaSettings, context: SenderContext): Sender {
  const { brokers, mechanism, topic } = settings;
  const { outbound, timeout } = context;
  const security = securityOf(settings, context);
  const client = kafkaClient(settings, security, context, timeout);
  const shared = SharedConnection.for(outbound, ['kafka', brokers, mechanism, security, timeout], async () => {
    // The library's own retry can leave out a partition whose leader has moved, and still report success.
    const producer = client.producer({
      retry: { retries: 0 },
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
    });
    await producer.connect();
    return { producer, close: () => producer.disconnect() };
  });

  const produce = (batch: Waiting[]): Promise<Outcome> =>
    shared
      .use(async ({ producer }, drop): Promise<Outcome> => {
        try {
          await producer.send({ topic, acks: -1, timeout, messages: batch.map(({ record }) => record) });
          return { kind: 'delivered', status: null };
        } catch (error) {
          const failure = kafkaFailure(error);
          // What a broker refuses about one topic is no reason to disturb the others.
          if (!failure.type) drop();
          return { kind: failureOf(failure), status: null, message: failure.message };
        }
      })
      .catch((error: unknown) => ({ kind: 'unavailable', status: null, message: kafkaFailure(error).message }));

  const queue: Waiting[] = [];
  /** One request at a time, and nothing is sent behind a failure, so that no record overtakes another. */
  async function drain(): Promise<void> {
    await setImmediate();
    for (let most = Infinity; queue.length > 0;) {
      let [count, bytes] = [0, 0];
      for (const { record } of queue) {
        bytes += record.value.length + HEADER_BYTES;
        if (count === most || (count > 0 && bytes > REQUEST_BYTES)) break;
        count++;
      }
      const outcome = await produce(queue.slice(0, count));
      if (outcome.kind === 'rejected' && count > 1) {
        most = Math.ceil(count / 2);
        continue;
      }
      most *= 2;
      for (const { settle } of queue.splice(0, count)) settle(outcome);
      if (!('message' in outcome) || outcome.kind === 'rejected') continue;
      for (const { settle } of queue.splice(0)) settle({ ...outcome, kind: 'unavailable' });
    }
  }

  return {
    send: (message) =>
      new Promise((settle) => {
        if (queue.push({ record: recordOf(message), settle }) === 1) void drain();
      }),
  };
}
