import type { JiraConfiguration } from '../../model/definitions.js';
import type { IncomingEvent } from '../../model/event.js';
import { valueAt } from '../../model/json.js';
import { PollError, type Connector } from '../contract.js';
import { ifFound } from './api.js';
import { objectAt, textAt } from './fields.js';
import { scopeOf } from './jql.js';
import { pass } from './pass.js';
import { shapeIssue } from './shapes.js';
import { Site, type JiraOptions } from './site.js';

/** Milliseconds that a webhook may wait for its issue. */
const COMPLETE_TIMEOUT = 3000;

export function createJiraConnector(
  configuration: JiraConfiguration,
  credential: string,
  options: JiraOptions,
): Connector {
  // Made on first use, so that bad settings fail a poll, where they are logged, and never a webhook.
  let made: Site | undefined;
  const site = (): Site => (made ??= new Site(configuration, credential, options));

  return {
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

    async complete(events) {
      const signal = AbortSignal.timeout(COMPLETE_TIMEOUT);
      // An event without its issue's details is better than a refused webhook.
      const completeOne = (event: IncomingEvent): Promise<IncomingEvent> =>
        withWholeIssue(event, site, signal).catch((error: unknown) => {
          options.onLookUpFailure?.(error);
          return event;
        });
      return Promise.all(events.map(completeOne));
    },
  };
}

/** A comment's webhook has few of its issue's fields on Cloud, and may have none on Data Center. */
async function withWholeIssue(event: IncomingEvent, site: () => Site, signal: AbortSignal): Promise<IncomingEvent> {
  const sent = objectAt(event.payload.exact, 'issue');
  const id = textAt(sent, 'id');
  if (!event.eventType.startsWith('comment-') || id === null || valueAt(sent, 'fields', 'labels')) return event;
  const found = shapeIssue(await (await site().signedInApi(signal)).issue(id), site().address);
  // The same id on another site is another issue.
  const key = textAt(sent, 'key');
  if (key !== null && key !== found.key) return event;
  const fields = { ...objectAt(found, 'fields'), ...objectAt(sent, 'fields') };
  return { ...event, payload: event.payload.with({ issue: { ...found, ...sent, fields } }) };
}
