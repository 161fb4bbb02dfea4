import {
  CircleAlert,
  CircleCheck,
  CirclePause,
  CircleX,
  Play,
  RotateCw,
  Send,
  Trash2,
  type LucideIcon,
} from 'lucide-react';
import type { ActivityType, TimelineEntryFragment } from '../../generated/console/graphql.js';

const [GOOD, BAD, WARN, QUIET] = ['var(--good)', 'var(--bad)', 'var(--warn)', 'var(--mantine-color-dimmed)'];

export const OUTCOMES: Record<ActivityType, { label: string; color: string; Icon: LucideIcon }> = {
  EVENT_ALLOWED: { label: 'Allowed', color: GOOD, Icon: CircleCheck },
  EVENT_PRE_FILTERED: { label: 'Blocked', color: BAD, Icon: CircleX },
  EVENT_FAILED: { label: 'Not decided', color: BAD, Icon: CircleAlert },
  RUN_STARTED: { label: 'Running', color: 'var(--mantine-color-anchor)', Icon: Play },
  RUN_CANCELLED: { label: 'Cancelled', color: QUIET, Icon: CircleX },
  RUN_REPORTED: { label: 'Reported late', color: QUIET, Icon: Play },
  DELIVERY_SUCCEEDED: { label: 'Delivered', color: 'var(--mantine-color-anchor)', Icon: Send },
  DELIVERY_ATTEMPT_FAILED: { label: 'Will retry', color: WARN, Icon: RotateCw },
  DELIVERY_FAILED: { label: 'Undelivered', color: BAD, Icon: CircleAlert },
  DELIVERY_HELD: { label: 'Held', color: WARN, Icon: CirclePause },
  DELIVERY_REQUEUED: { label: 'Requeued', color: QUIET, Icon: RotateCw },
  DELIVERY_DISCARDED: { label: 'Discarded', color: QUIET, Icon: Trash2 },
  INTEGRATION_PAUSED: { label: 'Paused', color: WARN, Icon: CirclePause },
  DESTINATION_DOWN: { label: 'Destination down', color: BAD, Icon: CircleAlert },
  DATA_ERASED: { label: 'Erasure', color: QUIET, Icon: Trash2 },
  POLL_FAILED: { label: 'Poll failed', color: BAD, Icon: CircleAlert },
  POLL_RECOVERED: { label: 'Poll works', color: GOOD, Icon: CircleCheck },
};

export const ACTIVITY_TYPES = Object.keys(OUTCOMES) as ActivityType[];

export function reasonOf({ replay, integration, detail }: TimelineEntryFragment): string {
  return [replay && 'replayed', integration && `to ${integration.name}`, detail].filter(Boolean).join(' · ');
}
