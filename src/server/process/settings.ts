import { z } from 'zod';
import { SOURCE_KINDS } from '../../kinds/sources/index.js';
import { InputError, messageOf } from '../../model/errors.js';
import { TIMINGS, type Timings } from '../../model/timings.js';
import { parseNetworks } from '../../network/addressPolicy.js';
import { geoDatabase } from '../../network/geoDatabase.js';
import type { ServerTokens } from '../../pipeline/connections/credentials.js';
import { dataDirOf } from './dataFolder.js';

const wholeNumber = (least: number, most: number): z.ZodType<number, string> => {
  const error = `expected a whole number from ${least} to ${most}`;
  return z.string().regex(/^\d+$/, error).transform(Number).pipe(z.number().min(least, error).max(most, error));
};
const longText = z.string().min(32, 'expected 32 characters or more');

function readWith<Value>(read: (text: string) => Value): z.ZodType<Value, string> {
  return z.string().transform((text, context) => {
    try {
      return read(text);
    } catch (error) {
      context.addIssue(messageOf(error));
      return z.NEVER;
    }
  });
}

const environmentSchema = z.object({
  PORT: wholeNumber(0, 65_535).default(4000),
  SLUICE_HOST: z.string().default('127.0.0.1'),
  SLUICE_PUBLIC_URL: z
    .url({ protocol: /^https?$/, error: 'expected an address such as https://sluice.example.com' })
    .optional(),
  DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, 'expected postgresql://…, or nothing for SQLite')
    .optional(),
  DATABASE_DIRECT_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, 'expected postgresql://…')
    .optional(),
  SLUICE_ADMIN_TOKEN: longText.optional(),
  SLUICE_SECRET_KEY: longText.optional(),
  SLUICE_PREVIOUS_SECRET_KEY: longText.optional(),
  SLUICE_ALLOW_NETWORKS: readWith(parseNetworks).default([]),
  SLUICE_TRUSTED_PROXIES: readWith(parseNetworks).default([]),
  // Opened now, so that a bad file stops the start and not the first event.
  SLUICE_GEO_DATABASE: readWith(geoDatabase).optional(),
  SLUICE_RETENTION_DAYS: wholeNumber(1, 36_500).optional(),
  SLUICE_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
});

export interface Settings {
  /** Zero picks a free one. */
  port: number;
  host: string;
  /** With no slash at the end. Undefined means the address that it listens on. */
  publicUrl: string | undefined;
  dataDir: string;
  databaseUrl: string | undefined;
  directUrl: string | undefined;
  /** Undefined means the one in the data folder, as for `secretKey`. */
  adminToken: string | undefined;
  secretKey: string | undefined;
  previousSecretKey: string | undefined;
  allowNetworks: string[];
  trustedProxies: string[];
  /** Undefined keeps everything. */
  retentionDays: number | undefined;
  logLevel: string;
  /** For sources that name no secret. */
  serverTokens: ServerTokens;
  timings: Timings;
}

/** Throws an `InputError` that names every variable that is wrong. An empty variable counts as unset. */
export function readSettings(environment: NodeJS.ProcessEnv): Settings {
  const given = Object.fromEntries(
    Object.entries(environment).map(([name, value]) => [name, value?.trim() || undefined]),
  );
  const { data, error } = environmentSchema.safeParse(given);
  if (!data) throw new InputError(error.issues.map(({ message, path }) => ({ message, path: [String(path[0])] })));
  return {
    port: data.PORT,
    host: data.SLUICE_HOST,
    publicUrl: data.SLUICE_PUBLIC_URL?.replace(/\/+$/, ''),
    dataDir: dataDirOf(environment),
    databaseUrl: data.DATABASE_URL,
    directUrl: data.DATABASE_DIRECT_URL,
    adminToken: data.SLUICE_ADMIN_TOKEN,
    secretKey: data.SLUICE_SECRET_KEY,
    previousSecretKey: data.SLUICE_PREVIOUS_SECRET_KEY,
    allowNetworks: data.SLUICE_ALLOW_NETWORKS,
    trustedProxies: data.SLUICE_TRUSTED_PROXIES,
    retentionDays: data.SLUICE_RETENTION_DAYS,
    logLevel: data.SLUICE_LOG_LEVEL,
    serverTokens: Object.fromEntries(
      SOURCE_KINDS.map(({ name, service }) => [
        name,
        service?.serverToken?.variables.map((each) => given[each]).find(Boolean),
      ]),
    ),
    timings: TIMINGS,
  };
}
