import { objection } from '../../kinds/kind.js';
import { literal, optional, required, type BuiltInBlueprint } from './contract.js';

type Answers = {
  repository: string;
  tokenSecret: string;
  workflow?: string;
  ref: string;
  dispatchType: string;
  inputs?: string;
  apiUrl: string;
};

/** GitHub takes ten keys and under 64 KB, so the payload goes under one key. */
const WHOLE_EVENT = `{{ if gt (len (toRawJson .)) 63000 }}
{{- fail "GitHub takes a dispatch of up to 64 KB. Choose what to send with the parameter inputs." }}
{{- end }}
eventType: {{ eventType }}
issueRef: {{ issueRef }}
payload: {{ . }}`;

/** The comment keeps a trim mark at the template's start from joining it to the key. */
const under = (key: string, template: string): string =>
  `${key}:\n  {{/* The values */}}${template.replaceAll('\n', '\n  ')}\n`;

export const githubActions: BuiltInBlueprint = {
  name: 'github-actions',
  description: 'Starts GitHub Actions, with a repository dispatch or the dispatch of one workflow.',
  parameters: [
    required('repository', 'text', 'The repository that runs the workflow, as owner/name.'),
    required(
      'tokenSecret',
      'secret',
      'The stored token. It needs write access to contents or, with workflow, to actions.',
    ),
    optional('workflow', 'text', "A workflow's file name. Left out: a repository dispatch."),
    optional('ref', 'text', 'With workflow, the branch or tag to run on.', 'main'),
    optional('dispatchType', 'text', 'Without workflow, the type of the dispatch.', 'sluice'),
    optional(
      'inputs',
      'template',
      "A Go template for the workflow's inputs, or for a client_payload in place of eventType, issueRef and payload.",
    ),
    optional('apiUrl', 'text', "The API's address, for Enterprise Server.", 'https://api.github.com'),
  ],
  ignoresSignatures: true,
  expand({ repository, tokenSecret, workflow, ref, dispatchType, inputs, apiUrl }: Answers) {
    const segments = ['repos', ...repository.split('/'), ...(workflow ? ['actions', 'workflows', workflow] : [])];
    return {
      destination: {
        type: 'webhook',
        url: `${apiUrl.replace(/\/$/, '')}/${segments.map(encodeURIComponent).join('/')}/dispatches`,
        headers: {
          Authorization: { secret: tokenSecret, prefix: 'Bearer ' },
          Accept: 'application/vnd.github+json',
        },
        body: workflow
          ? `ref: {{ ${literal(ref)} }}\n${inputs ? under('inputs', inputs) : ''}`
          : `event_type: {{ ${literal(dispatchType)} }}\n${under('client_payload', inputs ?? WHOLE_EVENT)}`,
      },
      // GitHub asks for writes one at a time, and a second apart.
      delivery: { concurrency: 1, rate: { limit: 1, per: '1s' } },
    };
  },
  *objections({ repository, workflow, dispatchType }: Answers) {
    if (!/^[\w-]+\/(?!\.+$)[\w.-]+$/.test(repository))
      yield objection(repository, 'Expected owner/name.', 'repository');
    if (workflow && !/^(\d+|[^/]+\.ya?ml)$/.test(workflow))
      yield objection(workflow, "Expected a file's name with no folder, such as agent.yml.", 'workflow');
    if (dispatchType.length > 100) yield objection(dispatchType, 'GitHub takes up to 100 characters.', 'dispatchType');
  },
};
