import { jetstream, JetStreamApiError } from '@nats-io/jetstream';
import { InvalidArgumentError, MsgHdrsImpl, PermissionViolationError, TimeoutError } from '@nats-io/transport-node';
import { connectNats, natsFailure } from '../../brokers/nats.js';
import { securityOf } from '../../brokers/settings.js';
import { SharedConnection } from '../../brokers/sharedConnection.js';
import type { Failure, Outcome, Sender, SenderContext } from '../contract.js';
import { cloudEventOf } from '../message.js';
import type { NatsDestination } from './kind.js';

/** JetStream's codes for a message, and for its headers, being larger than the stream takes. */
const TOO_LARGE = new Set([10_054, 10_097]);
const DELIVERED: Outcome = { kind: 'delivered', status: null };

function failureOf(error: unknown): Failure {
  if (error instanceof InvalidArgumentError) return 'rejected';
  if (error instanceof JetStreamApiError) return TOO_LARGE.has(error.code) ? 'rejected' : 'unavailable';
  if (error instanceof TimeoutError) return 'unanswered';
  return (error as Error).cause instanceof PermissionViolationError ? 'refused' : 'interrupted';
}

function outcomeOf(error: unknown, subject: string): Outcome {
  // The library's name for a subject on which nothing answers.
  if ((error as Error).name === 'JetStreamNotEnabled')
    return { kind: 'unavailable', status: null, message: `NATS: no stream takes the subject "${subject}".` };
  return { kind: failureOf(error), status: null, message: natsFailure(error) };
}

export function openNats(settings: NatsDestination, context: SenderContext): Sender {
  const { servers, subject } = settings;
  const { outbound, timeout } = context;
  const security = securityOf(settings, context);
  const shared = SharedConnection.for(outbound, ['nats', servers, security], async () => {
    const connection = await connectNats(servers, security, context);
    return { connection, client: jetstream(connection), close: () => connection.close() };
  });
  return {
    async send(message) {
      const { headers: fields, body } = cloudEventOf(message);
      const headers = new MsgHdrsImpl();
      // They are already fit for a header, and checking each again would take a tenth of the time.
      for (const name in fields) headers.headers.set(name, [fields[name] as string]);
      try {
        return await shared.use(({ connection, client }) => {
          if (connection.isClosed()) throw new Error('the connection was lost');
          return client.publish(subject, body, { msgID: message.id, headers, timeout }).then(
            () => DELIVERED,
            (error: unknown) => outcomeOf(error, subject),
          );
        });
      } catch (error) {
        return { kind: 'unavailable', status: null, message: natsFailure(error) };
      }
    },
  };
}
