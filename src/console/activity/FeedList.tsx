import { Button } from '@mantine/core';
import { useMediaQuery } from '@mantine/hooks';
import { useVirtualizer } from '@tanstack/react-virtual';
import { ArrowUp } from 'lucide-react';
import { memo, useLayoutEffect, useRef, type MouseEvent, type ReactNode } from 'react';
import type { ActivityType, FeedEntryFragment as Entry } from '../../generated/console/graphql.js';
import { PREFIX } from '../api/prefix.js';
import { plural, shortTime } from '../ui/format.js';
import { OUTCOMES, reasonOf } from './outcomes.js';

const COLUMNS = ['Time', 'Outcome', 'Event', 'Reason'];

export function Outcome({ type }: { type: ActivityType }): ReactNode {
  const { label, color, Icon } = OUTCOMES[type];
  return (
    <span className="outcome" style={{ color }}>
      <Icon size={15} />
      {label}
    </span>
  );
}

/** Plain elements, not the library's: every row on the screen can be new several times a second. */
const Cells = memo(function Cells({ entry }: { entry: Entry }) {
  const { at, type, source, event, summary } = entry;
  const reason = reasonOf(entry);
  return (
    <>
      <time className="quiet figure" dateTime={at}>
        {shortTime(at)}
      </time>
      <Outcome type={type} />
      <div className="clip">
        <div className="clip">{event?.summary ?? summary}</div>
        <div className="clip quiet small">
          {[source?.name, event?.eventType, event?.issueRef].filter(Boolean).join(' · ')}
        </div>
      </div>
      <span className="clip quiet" title={reason}>
        {reason}
      </span>
    </>
  );
});

function addressOf({ event, source, integration }: Entry): string {
  if (event) return `/events/${event.id}`;
  if (integration) return `/integrations/${integration.name}/deliveries`;
  return source ? `/sources/${source.name}/poll-logs` : '/erasures';
}

interface Props {
  entries: Entry[];
  unseen: number;
  /** Told whether the list is scrolled away from its top. */
  onScrolled: (isAway: boolean) => void;
  onOpen: (eventId: string) => void;
}

/** Only the rows in view exist. */
export function FeedList({ entries, unseen, onScrolled, onOpen }: Props): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const height = useMediaQuery('(max-width: 62em)', undefined, { getInitialValueInEffect: false }) ? 76 : 48;
  const rows = useVirtualizer({
    count: entries.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => height,
    overscan: 6,
    useFlushSync: false,
  });
  useLayoutEffect(() => rows.measure(), [rows, height]);

  function open(click: MouseEvent, { event }: Entry): void {
    if (!event || click.metaKey || click.ctrlKey || click.shiftKey) return;
    click.preventDefault();
    onOpen(event.id);
  }

  return (
    <div style={{ position: 'relative' }}>
      <div className="feed-row feed-head" aria-hidden>
        {COLUMNS.map((column) => (
          <span key={column}>{column}</span>
        ))}
      </div>
      {unseen > 0 && (
        <Button
          className="feed-unseen"
          size="xs"
          radius="xl"
          leftSection={<ArrowUp size={14} />}
          onClick={() => scroller.current?.scrollTo(0, 0)}
        >
          {plural(unseen, 'new entry')}
        </Button>
      )}
      <div
        className="feed"
        ref={scroller}
        onScroll={({ currentTarget }) => onScrolled(currentTarget.scrollTop > 0)}
        role="group"
        aria-label="Activity entries"
      >
        <div style={{ position: 'relative', height: entries.length * height }}>
          {rows.getVirtualItems().map(({ index }) => {
            const entry = entries[index]!;
            return (
              <a
                key={entry.cursor}
                className="feed-row"
                href={PREFIX + addressOf(entry)}
                onClick={(click) => open(click, entry)}
                style={{ height, top: index * height }}
              >
                <Cells entry={entry} />
              </a>
            );
          })}
        </div>
      </div>
    </div>
  );
}
