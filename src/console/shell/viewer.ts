import { createContext, useContext } from 'react';

export const CanEdit = createContext(false);

/** False for a read key. The server enforces that: this only hides what it would refuse. */
export function useCanEdit(): boolean {
  return useContext(CanEdit);
}
