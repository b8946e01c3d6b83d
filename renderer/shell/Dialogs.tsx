import type { ReactNode } from 'react';
import { HostDialog } from '../cluster/HostDialog';
import { ConnectionDialog, OneNodeDialog } from '../connect/ConnectionOptions';
import { DrillDialog } from '../connect/DrillDialog';
import { EditHostDialog } from '../connect/EditHostDialog';
import { ResumeDialog, UndoDialog } from '../run/dialogs';
import { useWizard, type OpenDialog } from '../state/store';
import { PathDialog } from './PathDialog';
import { QuestionDialog } from './QuestionDialog';

/** Later ones lie on top: a question from a host cannot wait behind anything. */
export function Dialogs(): ReactNode {
  const dialog = useWizard((state) => state.dialog);
  const pathRequest = useWizard((state) => state.pathRequest);
  const question = useWizard((state) => state.session.question);
  return (
    <>
      {dialog && dialogFor(dialog)}
      {pathRequest && <PathDialog request={pathRequest} />}
      {question && <QuestionDialog key={question.id} question={question} />}
    </>
  );
}

function dialogFor(dialog: OpenDialog): ReactNode {
  switch (dialog.kind) {
    case 'host':
      return <HostDialog name={dialog.name} />;
    case 'edit-host':
      return <EditHostDialog name={dialog.name} />;
    case 'one-node':
      return <OneNodeDialog options={dialog.options} />;
    case 'connection':
      return <ConnectionDialog />;
    case 'drill':
      return <DrillDialog />;
    case 'resume':
      return <ResumeDialog run={dialog.run} />;
    case 'undo':
      return <UndoDialog run={dialog.run} without={dialog.without} />;
  }
}
