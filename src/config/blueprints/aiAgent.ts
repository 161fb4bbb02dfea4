import { objection } from '../../kinds/kind.js';
import { InputError, type Problem } from '../../model/errors.js';
import { stringifyJson, type JsonObject } from '../../model/json/json.js';
import { quoted } from '../../schema/problems.js';
import {
  labelIs,
  logins,
  ofTypes,
  oneOf,
  startsWithCommand,
  WAKE_ON,
  wakesOf,
  type WakeAnswers,
} from './agentWakes.js';
import { all, any, optional, required, type BuiltInBlueprint, type SourceAbility } from './contract.js';

const PERMISSIONS = ['admin', 'maintain', 'write', 'triage', 'read'] as const;
const TEAM = /^[\w.-]+\/[\w.-]+$/;

type Answers = WakeAnswers & {
  trusted: string[];
  minPermission: (typeof PERMISSIONS)[number];
  dailyLimit: number;
};

const none = (...rules: JsonObject[]): JsonObject => ({ logic: 'none', rules });

/** Any one of these makes the event's author trusted. */
function trustOf({ trusted, minPermission }: Answers): JsonObject[] {
  const people = logins(trusted).filter((name) => !TEAM.test(name));
  const teams = logins(trusted).filter((name) => TEAM.test(name));
  return [
    { field: 'user.permission', operator: 'in', value: PERMISSIONS.slice(0, PERMISSIONS.indexOf(minPermission) + 1) },
    ...(people.length > 0 ? [oneOf('user.login', people)] : []),
    ...(teams.length > 0 ? [oneOf('user.teams.*', teams)] : []),
  ];
}

/** An agent reads the issue as it is now, so a stranger's edit would put words into a trusted person's request. */
function cancelOn(answers: Answers): JsonObject {
  const isAgent = oneOf('user.login', logins(answers.accounts));
  const rewrites = any(
    { field: 'changes.title', operator: 'is_set' },
    { field: 'changes.body', operator: 'is_set' },
    oneOf('changelog.items.*.field', ['summary', 'description']),
  );
  return any(
    ofTypes(['issue-closed', 'pr-closed', 'pr-merged']),
    // An agent may take the label off to show that it has begun.
    all(...labelIs(answers.label, 'unlabeled'), none(isAgent)),
    all(ofTypes(['issue-updated', 'pr-updated']), rewrites, none(isAgent, ...trustOf(answers))),
  );
}

function blockedCommand(command: string, sources: readonly SourceAbility[]): Problem | undefined {
  const commenting = (body: string): JsonObject => {
    const user = { login: 'someone', permission: 'admin' };
    return { user, comment: { user, body } };
  };
  for (const source of sources) {
    const rule = source.blocks('comment-added', commenting(`${command} go`));
    if (rule === null || rule === source.blocks('comment-added', commenting('go'))) continue;
    const condition = all(
      { field: 'comment.body', operator: 'starts_with', value: command[0] ?? '' },
      none(startsWithCommand(command)),
    );
    const message = `The source ${quoted(source.name)} would block this command: ${rule}. In its filters.exclude, put this in that rule's place: ${stringifyJson({ type: 'condition', condition })}`;
    return { message, path: ['parameters', 'command'] };
  }
  return undefined;
}

export const aiAgent: BuiltInBlueprint = {
  name: 'ai-agent',
  description:
    'Wakes an agent only when a trusted person asks for it, within a daily budget, and stops it when the issue is closed.',
  parameters: [
    required('accounts', 'list', "The agent's own logins (on Jira Cloud, account ids). What they do never wakes it."),
    { ...optional('wakeOn', 'list', 'What wakes it.', ['label', 'mention']), choices: WAKE_ON },
    optional('label', 'text', 'Adding this label wakes the agent.', 'agent-task'),
    optional('command', 'text', 'A comment that begins with this, such as /agent, wakes it too.'),
    {
      ...optional('minPermission', 'text', 'The least access to the repository that is trusted.', 'write'),
      choices: PERMISSIONS,
    },
    optional(
      'trusted',
      'list',
      'Further people, and teams such as @acme/platform, who may wake it. On Jira, only these may.',
      [],
    ),
    optional('dailyLimit', 'number', 'The most runs in any 24 hours.', 50),
  ],
  expand(answers: Answers) {
    const wakes = wakesOf(answers);
    if (wakes.length === 0)
      throw new InputError('Name something that wakes it, or give a command.', ['parameters', 'wakeOn']);
    const impersonal = wakes.filter(({ isImpersonal }) => isImpersonal).map(({ condition }) => condition);
    return {
      filters: all(
        { field: 'user.login', operator: 'not_in', value: logins(answers.accounts), ignoreCase: true },
        any(...trustOf(answers), ...impersonal),
        any(...wakes.map(({ condition }) => condition)),
      ),
      guards: {
        debounce: { quiet: '10s', maxWait: '2m' },
        cancelOn: cancelOn(answers),
        // Fixing and failing needs no person, and with slow checks it would never fill an hour's allowance.
        perIssue: { limit: 5, per: impersonal.length > 0 ? '7d' : '1h' },
        budget: { limit: answers.dailyLimit, per: '1d' },
      },
    };
  },
  *objections(answers: Answers) {
    for (const key of ['accounts', 'trusted'] as const)
      for (const name of logins(answers[key]))
        if (/[/*,]/.test(name) && !(key === 'trusted' && TEAM.test(name)))
          yield objection(
            name,
            `${quoted(name)} is not one login${key === 'trusted' ? ' or team' : ''}. Patterns are not matched, so list each.`,
            key,
          );
  },
  problemWith(answers: Answers, sources) {
    const possible = wakesOf(answers).flatMap(({ types, isImpersonal }) =>
      sources.filter((source) => types.some((type) => source.gives(type))).map((source) => ({ source, isImpersonal })),
    );
    if (possible.length === 0) {
      const types = wakesOf(answers).flatMap((wake) => wake.types);
      const message = `Nothing could wake this agent, because none of its sources gives ${types.join(' or ')}. Let their rules pass these${answers.wakeOn.includes('checks-failed') ? ', set "checks: true" on a GitHub source' : ''} or change "wakeOn".`;
      return { message, path: ['parameters', 'wakeOn'] };
    }
    const namesPeople = logins(answers.trusted).some((name) => !TEAM.test(name));
    if (!namesPeople && !possible.some(({ source, isImpersonal }) => isImpersonal ?? source.knowsPermission)) {
      const message =
        'No one could wake this agent, because none of its sources can look up who has write access or is in a team. ' +
        'List people in "trusted", or give a GitHub source a credential.';
      return { message, path: ['parameters', 'trusted'] };
    }
    return answers.command === undefined ? undefined : blockedCommand(answers.command, sources);
  },
};
