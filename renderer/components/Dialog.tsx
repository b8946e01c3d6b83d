import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Dialog as AriaDialog, Heading, Modal, ModalOverlay } from 'react-aria-components';
import { Button, IconButton } from './Button';

interface Props {
  title: ReactNode;
  onClose: () => void;
  /** The dialog's one act, which Enter also performs. */
  action?: { label: string; run: () => void; disabled?: boolean; danger?: boolean; cancel?: string };
  wide?: boolean;
  children: ReactNode;
}

export function Dialog({ title, onClose, action, wide, children }: Props): ReactNode {
  return (
    <ModalOverlay className="scrim" isOpen isDismissable={!action} onOpenChange={onClose}>
      <Modal className={wide ? 'dialog wide' : 'dialog'}>
        <AriaDialog>
          <form
            onSubmit={(event) => {
              event.preventDefault();
              event.stopPropagation();
              action?.run();
            }}
          >
            <div className="dialog-head row">
              <Heading slot="title" className="grow">
                {title}
              </Heading>
              {!action && <IconButton label="Close" icon={X} onClick={onClose} />}
            </div>
            <div className="dialog-body stack">{children}</div>
            {action && (
              <div className="dialog-foot row wrap">
                <Button onClick={onClose}>{action.cancel ?? 'Cancel'}</Button>
                <Button type="submit" variant={action.danger ? 'danger' : 'primary'} disabled={action.disabled}>
                  {action.label}
                </Button>
              </div>
            )}
          </form>
        </AriaDialog>
      </Modal>
    </ModalOverlay>
  );
}
