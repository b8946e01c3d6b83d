import type { Api, ExportRequest, Session } from '../../shared/api';
import { RequorumError } from '../../shared/errors';
import { foldJournal } from '../../shared/journal/fold';
import { renderDiagnosis, renderReport, renderRunbook } from '../../shared/report';

export interface Document {
  fileName: string;
  text: string;
  /** The text is a page that is to become a PDF. */
  printed: boolean;
}

export async function renderDocument(
  request: ExportRequest,
  session: Session,
  readRun: Api['readRun'],
): Promise<Document> {
  const format = request.format === 'pdf' ? 'html' : request.format;
  const named = (cluster: string, detail: string, text: string): Document => ({
    // The cluster's name comes from an inventory, and must not become a path.
    fileName: `${`requorum-${request.document}-${cluster.slice(0, 60)}-${detail}`.replace(/[^\p{L}\p{N}]+/gu, '-')}.${request.format}`,
    text,
    printed: request.format === 'pdf',
  });
  if (request.document === 'report') {
    const state = foldJournal(await readRun(request.run));
    return named(state.assessment.inventory.name, state.run, renderReport(state, format));
  }
  const { assessment, choices, plan } = session;
  if (!assessment)
    throw new RequorumError('input', 'There is no diagnosis to export yet.', 'Connect to a cluster first.');
  const cluster = assessment.inventory.name;
  if (request.document === 'diagnosis') {
    return named(cluster, new Date().toISOString().slice(0, 16), renderDiagnosis(assessment, format));
  }
  if (!choices || !plan) throw new RequorumError('input', 'There is no plan to export yet.', 'Go on to Review first.');
  return named(cluster, plan.id, renderRunbook(assessment, choices, plan));
}
