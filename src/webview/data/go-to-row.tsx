import type { JSX, RefObject } from 'preact';
import { useState } from 'preact/hooks';
import type { Rows } from './use-rows.ts';

interface GoToRowProps {
  rows: Rows;
  input: RefObject<HTMLInputElement>;
  label: string;
  /** From 0. */
  onGo: (row: number) => void;
}

export function GoToRow({ rows, input, label, onGo }: GoToRowProps): JSX.Element {
  const [text, setText] = useState('');
  const digits = text.replace(/[\s,._']/g, '');
  const valid = /^0*[1-9]\d{0,14}$/.test(digits);

  function onKeyDown({ key }: KeyboardEvent): void {
    if (key === 'Enter' && valid) onGo(Number(digits) - 1);
    else if (key !== 'Escape') return;
    setText('');
    rows.focus();
  }

  return (
    <input
      ref={input}
      class="go-to-row"
      inputMode="numeric"
      placeholder={label}
      aria-label={label}
      aria-invalid={text !== '' && !valid}
      title={`${label} (Ctrl+G)`}
      value={text}
      onInput={(event) => setText(event.currentTarget.value)}
      onKeyDown={onKeyDown}
    />
  );
}
