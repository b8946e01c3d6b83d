import type { Question } from '../../shared/model';
import type { SessionFeed } from './session-feed';

/** Hosts ask side by side; the operator sees one question at a time. */
export class QuestionQueue {
  private waiting: { question: Question & { id: number }; resolve(answer: string | null): void }[] = [];
  private lastId = 0;

  constructor(private readonly feed: SessionFeed) {}

  ask(question: Question): Promise<string | null> {
    return new Promise((resolve) => {
      this.waiting.push({ question: { ...question, id: ++this.lastId }, resolve });
      if (this.waiting.length === 1) this.show();
    });
  }

  /** A double click, or a second tab, must not answer the next question unseen. */
  answer(id: number, answer: string | null): void {
    if (this.waiting[0]?.question.id !== id) return;
    this.waiting.shift()?.resolve(answer);
    this.show();
  }

  declineAll(): void {
    for (const { resolve } of this.waiting.splice(0)) resolve(null);
    this.show();
  }

  private show(): void {
    this.feed.update({ question: this.waiting[0]?.question ?? null });
  }
}
