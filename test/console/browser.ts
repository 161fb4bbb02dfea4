// Real Chromium in front of the built pages. A console error, a policy violation or an outside request fails the test.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Browser, type Locator, type Page } from 'playwright-core';
import { expect, onTestFinished, TestRunner } from 'vitest';
import { FakeGitHub } from '../fakes/github/server.js';

/** In order of preference. The headless shell has no window of its own to draw for each test. */
const NAMES = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'];
const onPath = NAMES.flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name)));
const executablePath = process.env.CHROMIUM_PATH ?? onPath.find((path) => existsSync(path));

/** Shared by the files that one worker runs, and ended with that worker. */
let browser: Browser | undefined;

/** Opens `path` by the link that signs in. `tolerate` matches errors that the test itself causes. */
export async function openConsole(sluice, path = '/', { token = sluice.token, tolerate = /(?!)/, ...options } = {}) {
  if (!executablePath) TestRunner.getCurrentTest()!.context.skip('install Chromium, or set CHROMIUM_PATH');
  browser ??= await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  const context = await browser.newContext({
    viewport: { width: 1360, height: 900 },
    reducedMotion: 'reduce',
    ...options,
  });
  context.setDefaultTimeout(30_000);
  const faults: string[] = [];
  context.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  context.on('weberror', (thrown) => faults.push(String(thrown.error())));
  context.on('request', (request) => {
    const { protocol, origin } = new URL(request.url());
    if (protocol !== 'data:' && origin !== sluice.url) faults.push(`Outside request: ${request.url()}`);
  });
  await context.addInitScript(
    `addEventListener('securitypolicyviolation', (event) => console.error('CSP: ' + event.violatedDirective))`,
  );
  onTestFinished(async () => {
    const found = faults.filter((fault) => !tolerate.test(fault));
    await context.close();
    expect(found).toEqual([]);
  });
  const page = await context.newPage();
  await page.goto(sluice.url + path + (token ? `#token=${token}` : ''));
  return page;
}

type Scope = Page | Locator;

const named = (role) => (scope: Scope, name: string | RegExp) => scope.getByRole(role, { name, exact: true });
export const button = named('button');
export const link = named('link');
export const tab = named('tab');
export const panel = named('region');
export const group = named('group');
export const textbox = named('textbox');
export const combobox = named('combobox');

/** Waits until the text is on the screen. */
export const see = (scope: Scope, text: string | RegExp) =>
  scope.getByText(text).filter({ visible: true }).first().waitFor();

export async function choose(list: Locator, option: string | RegExp) {
  await list.click();
  await list.page().getByRole('option', { name: option, exact: true }).click();
}

/** The text of each cell of each row under a table's head. */
export async function rowsOf(scope: Scope) {
  return (await scope.locator('tbody tr').allInnerTexts()).map((row) => row.trim().split(/\s*\t\s*/));
}

export async function save(page: Page) {
  await button(page, 'Save').click();
  await see(page, 'No unsaved changes');
}

/** A GitHub with an hour-old history on acme/app: 5 events, of which the default rules block 2. */
export async function startGitHub() {
  const github = await FakeGitHub.start();
  onTestFinished(() => github.stop());
  github.advance(-3_600_000);
  const issue = github.repository('acme/app').openIssue('ann', { title: 'Fix login bug' });
  for (const [by, body] of [
    ['ci[bot]', 'Build passed'],
    ['bob', '/retest'],
    ['bob', 'I can reproduce it'],
  ]) {
    github.advance(60_000);
    issue.comment(by!, body!);
  }
  github.advance(60_000);
  issue.close('ann');
  github.now = Date.now();
  return github;
}
