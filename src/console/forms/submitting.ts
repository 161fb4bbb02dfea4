import type { SyntheticEvent } from 'react';

export function submitting(submit: () => unknown): (event: SyntheticEvent) => void {
  return (event) => {
    event.preventDefault();
    // React passes a dialog's events up to the form that opened it.
    event.stopPropagation();
    submit();
  };
}
