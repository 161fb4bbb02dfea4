import type { IncomingEvent } from '../../../model/event.js';
import { valueAt } from '../../../model/json/json.js';
import { PollError, type Connector } from '../contract.js';
import { badAnswer, ifAllowed, ifFound } from './api.js';
import { jiraComments } from './comments.js';
import type { JiraConfiguration } from './configuration.js';
import { objectAt, textAt } from './fields.js';
import { eventInPast } from './issueEvents.js';
import { historiesOf } from './issueRecord.js';
import { scopeOf } from './jql.js';
import { pass } from './pass.js';
import { Site, type JiraOptions } from './site.js';
import { withAssigneeName } from './userNames.js';

export function createJiraConnector(
  configuration: JiraConfiguration,
  credential: string,
  options: JiraOptions,
): Connector {
  // Made on first use, so that bad settings fail only what needs Jira's API.
  let made: Site | undefined;
  const site = (): Site => (made ??= new Site(configuration, credential, options));

  return {
    comments: jiraComments((signal) => site().signedInApi(signal)),

    async streams(signal) {
      const { project } = configuration;
      if (!project) throw new PollError('bad-settings', "To poll Jira, set project to the project's key.");
      await site().signIn(signal);
      if (await ifFound(site().api(signal).project(project))) return [project];
      throw new PollError('not-found', `Jira: project not found. Check that the account may browse "${project}".`);
    },

    async *poll(project, request) {
      yield* pass(site(), scopeOf(project, configuration.jql), request);
    },

    complete(events, signal) {
      const named = async (event: IncomingEvent): Promise<IncomingEvent> =>
        configuration.deployment === 'data-center' ? withAssigneeName(event, () => site().signedInApi(signal)) : event;
      return Promise.all(events.map(async (event) => withWholeIssue(await named(event), site, signal)));
    },
  };
}

/** A comment's webhook has few of its issue's fields on Cloud, and may have none on Data Center. */
async function withWholeIssue(event: IncomingEvent, site: () => Site, signal: AbortSignal): Promise<IncomingEvent> {
  const sent = objectAt(event.payload.exact, 'issue');
  const id = textAt(sent, 'id');
  if (!event.eventType.startsWith('comment-') || id === null || valueAt(sent, 'fields', 'labels')) return event;
  const api = await site().signedInApi(signal);
  const issue = await ifAllowed(api, api.issue(id, 'changelog'));
  if (!issue) return event;
  if (textAt(issue, 'key') === null) throw badAnswer('the issue');
  // The same id on another site is another issue.
  const key = textAt(sent, 'key');
  if (key !== null && key !== issue.key) return event;

  // The answer can come long after the comment, so the issue is wound back.
  const record = { issue, histories: await historiesOf(api, id, issue), comments: [] };
  const options = { site: site().address, cloud: api.cloud, from: event.occurredAt ?? Infinity };
  return eventInPast(record, options, (found) => {
    const fields = { ...objectAt(found, 'fields'), ...objectAt(sent, 'fields') };
    return { ...event, payload: event.payload.with({ issue: { ...found, ...sent, fields } }) };
  });
}
