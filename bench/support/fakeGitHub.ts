// The tests' GitHub, on loopback and in this process.
import { onCleanup } from './cleanup.js';
import type { Sluice } from './sluice.js';

/** The part of it that is used here. The tests have no types, so it is imported out of the compiler's sight. */
export interface FakeGitHub {
  baseUrl: string;
  token: string;
  quota: number;
  now: number;
  happenings: { actor: string }[];
  advance(milliseconds: number): void;
  repository(fullName: string): {
    openIssue(by: string, fields: { body: string }): unknown;
  };
  stop(): Promise<void>;
}

const SECRET = 'fake-github';

export async function startGitHub(): Promise<FakeGitHub> {
  const module = await import(new URL('../../test/fakes/github/server.ts', import.meta.url).href);
  const github: FakeGitHub = await module.FakeGitHub.start();
  onCleanup(() => github.stop());
  github.quota = 1e9;
  return github;
}

export async function storeToken(sluice: Sluice, github: FakeGitHub): Promise<void> {
  await sluice.mutate('setSecret', { name: SECRET, value: github.token });
}

/** The settings with which a source reads `acme/<name>` from the fake. */
export function connectionTo({ baseUrl }: FakeGitHub, name: string): object {
  return { configuration: { baseUrl, owner: 'acme', name }, secretName: SECRET };
}
