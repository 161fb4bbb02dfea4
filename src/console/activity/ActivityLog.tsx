import { Button, Drawer, Group, MultiSelect, Select, Stack, TextInput } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { Activity, Pause, Play, Search } from 'lucide-react';
import { useEffect, useEffectEvent, useMemo, useState, useSyncExternalStore, type ReactNode } from 'react';
import type { ActivityType } from '../../generated/console/graphql.js';
import { DECISION_TYPES } from '../../model/activity.js';
import { useSourceNames } from '../api/names.js';
import { count, plural, sentenceCase } from '../ui/format.js';
import { Page } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { SmallPrint } from '../ui/text.js';
import { useParameter } from '../ui/useParameter.js';
import { Status } from '../ui/values.js';
import { EventView } from './EventView.js';
import { Feed, MOST_ENTRIES, type FeedState } from './feed.js';
import { FeedList } from './FeedList.js';
import { IssueStory } from './IssueStory.js';
import { ACTIVITY_TYPES, OUTCOMES } from './outcomes.js';

const STATUS_COLORS: Record<FeedState['status'], string> = {
  connecting: 'gray',
  live: 'green',
  reconnecting: 'yellow',
  paused: 'gray',
};

export function ActivityPage(): ReactNode {
  return (
    <Page title="Activity" about="Every decision and delivery, as it happens. Open one to see why.">
      <ActivityLog />
    </Page>
  );
}

/** The live log with its filters, which are kept in the address. A source's own log has only its decisions. */
export function ActivityLog({ source }: { source?: string }): ReactNode {
  const offered: readonly ActivityType[] = source ? DECISION_TYPES : ACTIVITY_TYPES;
  const [chosenSource, setSource] = useParameter('source');
  const [typeList, setTypes] = useParameter('types');
  const [text, setText] = useParameter('text');
  const [eventId, openEvent] = useParameter('event');
  const [isPaused, setPaused] = useState(false);
  const sourceNames = useSourceNames();
  const sourceId = source ?? chosenSource;
  const types = useMemo(() => offered.filter((type) => typeList?.split(',').includes(type)), [offered, typeList]);
  const feed = useMemo(
    () => new Feed({ sourceId, types: types.length > 0 ? types : [...offered], search: text ?? '' }),
    [sourceId, types, offered, text],
  );
  return (
    <Stack gap="sm">
      <Group gap="xs" align="start">
        <SearchBox text={text ?? ''} onSearch={setText} />
        {!source && (
          <Select
            aria-label="Source"
            placeholder="All sources"
            flex="1 1 9rem"
            maw={{ md: 200 }}
            clearable
            searchable
            data={sourceNames}
            value={chosenSource}
            onChange={setSource}
          />
        )}
        <MultiSelect
          aria-label="Outcome"
          placeholder={types.length > 0 ? undefined : 'All outcomes'}
          flex="1 1 9rem"
          maw={{ md: 300 }}
          clearable
          value={types}
          data={offered.map((value) => ({ value, label: OUTCOMES[value].label }))}
          onChange={(next) => setTypes(next.join())}
        />
        <Button
          variant="default"
          w={108}
          leftSection={isPaused ? <Play size={15} /> : <Pause size={15} />}
          onClick={() => setPaused(!isPaused)}
        >
          {isPaused ? 'Resume' : 'Pause'}
        </Button>
      </Group>
      {text && <IssueStory key={text} issue={text} onOpen={openEvent} />}
      <Entries
        key={[sourceId, typeList, text].join('\n')}
        feed={feed}
        isPaused={isPaused}
        isFiltered={Boolean(chosenSource ?? typeList ?? text)}
        onOpen={openEvent}
      />
      <Drawer opened={eventId !== null} onClose={() => openEvent(null)} title="Event">
        {eventId && <EventView key={eventId} id={eventId} />}
      </Drawer>
    </Stack>
  );
}

function SearchBox({ text, onSearch }: { text: string; onSearch: (text: string) => void }): ReactNode {
  const [typed, setTyped] = useState(text);
  const [searched, setSearched] = useState(text);
  const search = useDebouncedCallback((next: string) => (setSearched(next), onSearch(next)), 250);
  const adopt = useEffectEvent(() => text !== searched && (setTyped(text), setSearched(text)));
  // The address can also change by itself, as with the browser's Back button.
  useEffect(() => void adopt(), [text]);
  return (
    <TextInput
      type="search"
      aria-label="Search"
      placeholder="Search for words or #42, or paste an issue's address"
      flex="3 1 14rem"
      leftSection={<Search size={15} />}
      value={typed}
      onChange={({ target }) => (setTyped(target.value), search(target.value))}
    />
  );
}

interface EntriesProps {
  feed: Feed;
  isPaused: boolean;
  isFiltered: boolean;
  onOpen: (eventId: string) => void;
}

function Entries({ feed, isPaused, isFiltered, onOpen }: EntriesProps): ReactNode {
  const { entries, arrived, unseen, status, error, hasOlder } = useSyncExternalStore(feed.watch, () => feed.state);
  const [attempt, setAttempt] = useState(0);
  // A filter that is changed during a pause still gets its first page.
  const isFollowing = !isPaused || entries === undefined;
  useEffect(() => (isFollowing ? feed.follow() : undefined), [feed, isFollowing, attempt]);
  const shown = entries?.length ?? 0;
  return (
    <div className="panel">
      <Loaded answer={{ data: entries, error, refresh: () => setAttempt(attempt + 1) }}>
        {(all) =>
          all.length > 0 ? (
            <FeedList entries={all} unseen={unseen} onScrolled={feed.hold} onOpen={onOpen} />
          ) : (
            <Empty Icon={Activity} title={isFiltered ? 'Nothing matches so far' : 'No activity yet'}>
              {hasOlder
                ? 'The search has not reached the oldest entries yet.'
                : 'New entries appear here by themselves.'}
            </Empty>
          )
        }
      </Loaded>
      <Group component="footer" gap="sm">
        <Group role="status">
          <Status color={STATUS_COLORS[status]}>{sentenceCase(status)}</Status>
        </Group>
        <SmallPrint flex={1} className="figure">
          {shown === MOST_ENTRIES ? `The newest ${count(shown)} entries` : plural(shown, 'entry')}
          {arrived > 0 && ` · ${count(arrived)} new`}
        </SmallPrint>
        {hasOlder && (
          <Button variant="subtle" size="compact-xs" onClick={() => void feed.loadOlder()}>
            Load older
          </Button>
        )}
      </Group>
    </div>
  );
}
