import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { host } from '../app/host.ts';
import { Icon } from './icon.tsx';

type Attributes = Omit<JSX.IntrinsicElements['button'], 'icon' | 'class'>;

interface ButtonProps extends Attributes {
  /** `quiet` suits toolbars. */
  kind?: 'primary' | 'secondary' | 'quiet' | 'link';
  icon?: string;
}

export function Button({ kind = 'secondary', icon, children, ...rest }: ButtonProps): JSX.Element {
  return (
    <button type="button" class={`button ${kind}`} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

/** A button for running text. */
export function LinkButton(props: Omit<ButtonProps, 'kind'>): JSX.Element {
  return <Button {...props} kind="link" />;
}

interface IconButtonProps extends Attributes {
  icon: string;
  label: string;
  /** Makes it a toggle. */
  pressed?: boolean;
}

export function IconButton({ icon, label, pressed, ...rest }: IconButtonProps): JSX.Element {
  return (
    <button
      type="button"
      class="button quiet icon-only"
      title={label}
      aria-label={label}
      aria-pressed={pressed}
      {...rest}
    >
      <Icon name={icon} />
    </button>
  );
}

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
