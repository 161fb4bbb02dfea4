import { Group, TextInput } from '@mantine/core';
import { Eraser } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { ErasuresDocument, ForgetUserDocument } from '../../generated/console/graphql.js';
import { useAnswer } from '../api/queries.js';
import { useAction } from '../api/useAction.js';
import { ConfirmButton } from '../ui/buttons.js';
import { DataTable } from '../ui/DataTable.js';
import { Page } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { Time } from '../ui/values.js';

export function ErasuresPage(): ReactNode {
  const answer = useAnswer(ErasuresDocument, {}, { every: 2000 });
  const { run } = useAction({ notify: true });
  const [userId, setUserId] = useState('');
  async function forget(): Promise<void> {
    if (await run(ForgetUserDocument, { userId }, 'The erasure has begun.')) setUserId('');
  }
  return (
    <Page
      title="Erasures"
      about="Forget a person on every source. Backups, and what receivers were sent, stay as they are."
    >
      <Group align="end">
        <TextInput label="User id" value={userId} onChange={(event) => setUserId(event.target.value)} />
        <ConfirmButton
          verb="Forget"
          disabled={userId.trim() === ''}
          question={`Forget ${userId}?`}
          consequence="Their traits and events are erased for good, and their waiting deliveries are discarded."
          onConfirm={forget}
        />
      </Group>
      <div className="panel">
        <Loaded answer={answer}>
          {({ erasures }) => (
            <DataTable
              rows={erasures}
              minWidth={720}
              empty={
                <Empty Icon={Eraser} title="Nobody has been forgotten">
                  Each erasure is listed here with its counts, and without the person's id.
                </Empty>
              }
              cells={({ requestedAt, author, finishedAt, events, deliveries, discarded, profiles, mentions }) => ({
                Asked: <Time at={requestedAt} />,
                By: author,
                Finished: finishedAt ? <Time at={finishedAt} /> : 'Under way',
                Events: events,
                Deliveries: deliveries,
                Discarded: discarded,
                Profiles: profiles,
                'Other mentions': mentions,
              })}
            />
          )}
        </Loaded>
      </div>
    </Page>
  );
}
