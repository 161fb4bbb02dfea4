import { Alert, Button, Center, Code, Image, PasswordInput, Stack, Title } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { storeToken } from '../api/session.js';
import { submitting } from '../forms/submitting.js';
import { Quiet } from '../ui/text.js';
import logo from './logo.svg';

export function SignIn({ refusal }: { refusal?: string }): ReactNode {
  const [token, setToken] = useState('');
  return (
    <Center component="main" mih="90dvh" p="md">
      <title>Sign in · Sluice</title>
      <form onSubmit={submitting(() => storeToken(token.trim()))}>
        <Stack className="panel" p="xl" w={380} maw="calc(100vw - 2rem)">
          <Image src={logo} alt="" w={40} />
          <div>
            <Title>Sign in to Sluice</Title>
            <Quiet mt={4}>
              Open the link that the server printed, or paste a key. <Code>sluice token</Code> prints the admin token.
            </Quiet>
          </div>
          {refusal && <Alert color="red">{refusal}</Alert>}
          <PasswordInput
            label="Admin token or API key"
            value={token}
            onChange={(event) => setToken(event.target.value)}
            required
            withAsterisk={false}
            autoFocus
          />
          <Button type="submit">Sign in</Button>
        </Stack>
      </form>
    </Center>
  );
}
