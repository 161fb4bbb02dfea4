import { child } from '../../../model/json/json.js';
import { commenting } from '../comments.js';
import type { SourceKind } from '../contract.js';
import { copiesAmong } from '../copies.js';
import { BOTS_AND_COMMANDS } from '../defaultRules.js';
import { signedIn } from '../signature.js';
import { readGitHubAddress, readGitHubIssue } from './address.js';
import { apiUrlOf, GITHUB_COM_API } from './apiUrl.js';
import { checkedCommitOf } from './checkTrigger.js';
import { schema, type GitHubConfiguration } from './configuration.js';
import { describeEvent } from './describe.js';
import { forkCommitOf } from './issueNumber.js';
import { markIn } from './statusText.js';
import { readGitHubWebhook } from './webhook.js';

const BEFORE_EDIT = Object.fromEntries([
  ...['comment', 'review', 'issue', 'pull_request'].map((item) => [`${item}.body`, 'changes.body.from'] as const),
  ...['issue', 'pull_request'].map((item) => [`${item}.title`, 'changes.title.from'] as const),
]);

export const github: SourceKind<GitHubConfiguration> = {
  name: 'github',
  title: 'GitHub',
  about: 'Issues, pull requests and comments, by polling or webhooks.',
  schema,
  defaultRules: BOTS_AND_COMMANDS,
  summarize: (eventType, payload) => describeEvent('', eventType, payload.value).summary,
  gives: (eventType, { checks }) => checks === true || !eventType.startsWith('pr-checks-'),
  copiesOf: (keys) => copiesAmong(BEFORE_EDIT, keys),
  readIssue: readGitHubIssue,
  receive: {
    verify: signedIn('x-hub-signature-256'),
    read: (request) => ({ events: readGitHubWebhook(request) }),
    eventHeader: 'x-github-event',
  },
  service: {
    pollSetting: 'owner',
    endpoint: ({ baseUrl, appId, owner }) => ({
      address: apiUrlOf(baseUrl),
      // Each installation of a GitHub App has a limit of its own, and an owner has at most one.
      limitedBy: appId ? owner?.toLowerCase() : null,
    }),
    connect: async (...given) => (await import('./connector.js')).createGitHubConnector(...given),
    serverToken: {
      variables: ['GITHUB_TOKEN', 'GH_TOKEN'],
      address: GITHUB_COM_API,
      note: "The server's GITHUB_TOKEN or GH_TOKEN serves for github.com only.",
    },
    secretNeeded: ({ appId }) =>
      appId === undefined ? undefined : "Name the secret that holds the app's private key.",
    needingCredential: (configuration) => (['checks', 'files'] as const).filter((setting) => configuration[setting]),
    listedOwner: ({ owner, name }) => (name === undefined ? owner : undefined),
    comments: commenting(markIn),
    lookUp: {
      keptHeaders: /^(content-type$|x-github-)/,
      itemOf: (event) => event.describe(event.payload).issueRef,
      isEssential: (event, { checks, files }) => {
        const body = event.payload.value;
        return Boolean(
          forkCommitOf(body) || (checks && checkedCommitOf(event)) || (files && child(body, 'pull_request')),
        );
      },
      adds: ['user', 'permission'],
      addsNamed: ['user', 'teams'],
    },
    setup: {
      exampleAddress: 'https://github.com/acme/app',
      readAddress: readGitHubAddress,
      watched: ({ owner, name = '*' }) =>
        owner
          ? [name]
              .flat()
              .map((each) => `${owner}/${each}`)
              .join(', ')
          : '',
      tokenAdvice: 'Needs read access to Issues, Pull requests, Contents and Metadata.',
      webhookAdvice: "In the repository's Settings > Webhooks, choose issues, comments, pull requests and reviews.",
    },
  },
};
