import type { ActivityType } from '../../generated/cli/graphql.js';
import { enumName } from '../../model/enums.js';
import { stringifyJson } from '../../model/json/json.js';
import { followLog, type LogOptions } from '../client/followLog.js';
import { activityLine } from '../terminal/activityLine.js';
import { print, type JsonOption } from '../terminal/output.js';

interface TailOptions extends JsonOption, LogOptions {
  source?: string;
  issue?: string;
  type?: string[];
}

export async function tail(options: TailOptions): Promise<void> {
  const variables = {
    sourceId: options.source,
    issueRef: options.issue,
    types: options.type?.map((type) => enumName(type) as ActivityType),
    withPayload: options.json ?? false,
  };
  await followLog(
    options,
    (api, resuming) => api.followActivity({ ...variables, ...resuming }),
    (entry) => print(options.json ? stringifyJson(entry) : activityLine(entry)),
  );
}
