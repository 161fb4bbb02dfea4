import { idText } from '../../../model/event.js';
import { valueAt } from '../../../model/json/json.js';
import { commenting } from '../comments.js';
import type { SourceKind } from '../contract.js';
import { BOTS_AND_COMMANDS } from '../defaultRules.js';
import { signedIn } from '../signature.js';
import { readJiraAddress, readJiraIssue } from './address.js';
import { schema, type JiraConfiguration } from './configuration.js';
import { copiesOf } from './copies.js';
import { describeJira } from './shapes.js';
import { markIn } from './statusText.js';
import { readJiraWebhook } from './webhook.js';

export const jira: SourceKind<JiraConfiguration> = {
  name: 'jira',
  title: 'Jira',
  about: 'One project on Cloud or Data Center, by polling or webhooks.',
  schema,
  defaultRules: [...BOTS_AND_COMMANDS, { type: 'payload', pointer: '/comment/restricted', pattern: 'true' }],
  summarize: (eventType, payload) => describeJira(eventType, payload).summary,
  gives: (eventType) => !eventType.startsWith('pr-'),
  copiesOf,
  readIssue: readJiraIssue,
  receive: { verify: signedIn('x-hub-signature'), read: (request) => ({ events: readJiraWebhook(request) }) },
  service: {
    pollSetting: 'project',
    endpoint: ({ baseUrl, jql }) => (baseUrl ? { address: baseUrl.replace(/\/+$/, ''), narrowedBy: jql } : null),
    connect: async (...given) => (await import('./connector.js')).createJiraConnector(...given),
    comments: commenting(markIn),
    lookUp: {
      keptHeaders: /^(content-type$|x-atlassian-)/,
      // Data Center may give no key, and a key changes when its issue moves.
      itemOf: ({ payload }) => idText(valueAt(payload.value, 'issue', 'id')),
      isEssential: ({ payload }) => valueAt(payload.value, 'issue', 'key') === undefined,
      adds: ['issue'],
      // Data Center sends the user's key there, and not the name.
      replaces: ({ eventType }) => (eventType === 'issue-unassigned' ? ['assignee', 'login'] : null),
    },
    setup: {
      exampleAddress: 'https://acme.atlassian.net/browse/OPS-1',
      readAddress: readJiraAddress,
      watched: ({ project = '' }) => project,
      tokenAdvice: 'On Cloud, write email:token. On Data Center, a personal access token.',
      webhookAdvice: "In Jira's System > WebHooks, choose the issue and comment events.",
    },
  },
};
