// The calls that Sluice makes. Only these parts of jira.js are imported, because the whole is slow to load.
import { IssueComments as CommentsV2 } from 'jira.js/version2/issueComments';
import { Issues as IssuesV2 } from 'jira.js/version2/issues';
import { IssueSearch as SearchV2 } from 'jira.js/version2/issueSearch';
import { Myself as MyselfV2 } from 'jira.js/version2/myself';
import { Projects as ProjectsV2 } from 'jira.js/version2/projects';
import { IssueComments as CommentsV3 } from 'jira.js/version3/issueComments';
import { Issues as IssuesV3 } from 'jira.js/version3/issues';
import { IssueSearch as SearchV3 } from 'jira.js/version3/issueSearch';
import { JQL } from 'jira.js/version3/jQL';
import { Myself as MyselfV3 } from 'jira.js/version3/myself';
import { Projects as ProjectsV3 } from 'jira.js/version3/projects';
import { child, type JsonObject } from '../../../model/json/json.js';
import { PollError } from '../contract.js';
import { objectsAt, textAt } from './fields.js';
import { Transport, type TransportOptions } from './transport.js';

const V2 = { Comments: CommentsV2, Issues: IssuesV2, Myself: MyselfV2, Projects: ProjectsV2 };
const V3 = { Comments: CommentsV3, Issues: IssuesV3, Myself: MyselfV3, Projects: ProjectsV3 };

/** Every field, as in a webhook. Without `fields`, a search gives only ids. */
const SEARCH = { fields: ['*all'], maxResults: 50 };
const LIST_PAGE = 100;

/** Jira's API for one piece of work, which the signal ends. */
export class JiraApi {
  readonly cloud: boolean;
  readonly #transport: Transport;
  readonly #parts: typeof V3;

  constructor(options: TransportOptions, cloud: boolean) {
    this.cloud = cloud;
    this.#transport = new Transport(options);
    // The versions take the same parameters here. Their types differ in the answers, which are read as plain JSON.
    this.#parts = cloud ? V3 : (V2 as unknown as typeof V3);
  }

  /** Throws unless the token is good. Gives the time, by the earlier of Jira's clock and ours. */
  async checkToken(): Promise<number> {
    const now = Date.now();
    await this.account();
    return Math.min(now, this.#transport.serverTime ?? now);
  }

  async account(): Promise<JsonObject> {
    const user = await new this.#parts.Myself(this.#transport).getCurrentUser<JsonObject>();
    if ((textAt(user, 'accountId') ?? textAt(user, 'name')) === null) throw badAnswer('the account');
    return user;
  }

  async cloudId(): Promise<string | null> {
    return textAt(await this.#transport.sendRequest<JsonObject>({ url: '/_edge/tenant_info' }), 'cloudId');
  }

  project(key: string): Promise<JsonObject> {
    return new this.#parts.Projects(this.#transport).getProject<JsonObject>(encodeURIComponent(key));
  }

  /** Data Center only. */
  userWithKey(key: string): Promise<JsonObject> {
    return this.#transport.sendRequest<JsonObject>({ url: '/rest/api/2/user', params: { key } });
  }

  /** Cloud only. Its search answers a query about an unknown field with no issues and no error. */
  async checkQuery(jql: string): Promise<void> {
    const answer = await new JQL(this.#transport).parseJqlQueries<JsonObject>({ queries: [jql], validation: 'strict' });
    const [parsed] = objectsAt(answer, 'queries');
    if (!parsed) throw badAnswer('the jql');
    const errors = child(parsed, 'errors');
    if (Array.isArray(errors) && errors.length > 0) throw this.#transport.refusal(errors);
  }

  searchByToken(jql: string, nextPageToken: string | undefined): Promise<JsonObject> {
    const parameters = { ...SEARCH, expand: 'changelog', jql, nextPageToken };
    return new SearchV3(this.#transport).searchForIssuesUsingJqlEnhancedSearchPost<JsonObject>(parameters);
  }

  searchByOffset(jql: string, startAt: number): Promise<JsonObject> {
    const parameters = { ...SEARCH, expand: ['changelog'], jql, startAt };
    return new SearchV2(this.#transport).searchForIssuesUsingJqlPost<JsonObject>(parameters);
  }

  issue(id: string, expand?: 'changelog'): Promise<JsonObject> {
    return new this.#parts.Issues(this.#transport).getIssue<JsonObject>({ ...about(id), expand });
  }

  histories(id: string, startAt: number): Promise<JsonObject> {
    const parameters = { ...about(id), startAt, maxResults: LIST_PAGE };
    return new this.#parts.Issues(this.#transport).getChangeLogs<JsonObject>(parameters);
  }

  comments(id: string, startAt: number): Promise<JsonObject> {
    const parameters = { ...about(id), startAt, maxResults: LIST_PAGE, orderBy: 'created', expand: 'properties' };
    return new this.#parts.Comments(this.#transport).getComments<JsonObject>(parameters);
  }

  /** With no id it adds one. */
  saveComment(issue: string, id: string | null, data: JsonObject): Promise<JsonObject> {
    const list = `/rest/api/${this.cloud ? 3 : 2}/issue/${encodeURIComponent(issue)}/comment`;
    const url = id === null ? list : `${list}/${encodeURIComponent(id)}`;
    return this.#transport.sendRequest<JsonObject>({ url, method: id === null ? 'POST' : 'PUT', data });
  }
}

/** jira.js puts this into the path as it is. */
function about(id: string): { issueIdOrKey: string } {
  return { issueIdOrKey: encodeURIComponent(id) };
}

export function badAnswer(subject: string): PollError {
  return new PollError('bad-response', `Jira's answer about ${subject} is incomplete. Check baseUrl and deployment.`);
}

/** Null in place of a 404. */
export async function ifFound<T>(request: Promise<T>): Promise<T | null> {
  try {
    return await request;
  } catch (error) {
    if (isNotFound(error)) return null;
    throw error;
  }
}

/** Null for what is gone, or hidden from the account, and so from a poll too. */
export async function ifAllowed<T>(api: JiraApi, request: Promise<T>): Promise<T | null> {
  try {
    return await request;
  } catch (error) {
    const isRefusal = error instanceof PollError && ['not-found', 'unauthorized', 'bad-settings'].includes(error.fault);
    if (!isRefusal) throw error;
    // A token that has expired gets the same answer.
    await api.checkToken();
    return null;
  }
}

export function isNotFound(error: unknown): boolean {
  return error instanceof PollError && error.fault === 'not-found';
}
