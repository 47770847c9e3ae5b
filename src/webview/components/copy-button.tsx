import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { host } from '../app/host.ts';
import { IconButton } from './button.tsx';

const CONFIRMATION_MS = 1500;

export function CopyButton({ text, label }: { text: string; label: string }): JSX.Element {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setCopied(false), CONFIRMATION_MS);
    return () => clearTimeout(timer);
  }, [copied]);
  return (
    <IconButton
      icon={copied ? 'check' : 'copy'}
      label={copied ? 'Copied' : label}
      onClick={() => void host.call('copy', { text }).then(() => setCopied(true))}
    />
  );
}
