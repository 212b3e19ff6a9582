// Runs one call from start to end: through its questions and, if it becomes one, its job.

/** @typedef {{ operation: Operation, jobs: Record<string, Operation>, schema: JsonObject }} Setup */

/**
 * @param {Operation} operation
 * @param {JsonObject} input
 * @param {CallOptions} options
 */
async function send(operation, input, options) {
  const reply = await (operation.method ? callRoute : callMcp)(operation, input, options);
  if (reply.failure?.code === "unauthenticated" && token())
    dropToken(`The server refused it: ${reply.failure.message}.`);
  return reply;
}

/**
 * Returns the error that the call ended with, if the app sent one. Throws a `FieldProblem` if nothing was sent.
 * @param {Setup} setup
 * @param {JsonObject} input
 * @param {string | undefined} key
 * @param {Panel} panel
 */
async function runCall({ operation, jobs }, input, key, panel) {
  const cancelled = new AbortController();
  const cancel = (/** @type {string} */ label) => button(label, () => cancelled.abort());
  const signal = AbortSignal.any([cancelled.signal, panel.replaced]);
  /** The answers belong to this call alone, so the next one asks again. */
  let answers = {};
  const sendWith = (answer = {}) => {
    answers = { ...answers, ...answer };
    panel.wait("Waiting for the server", cancel("Cancel"));
    const stop = cancel("Stop");
    const onItems = (/** @type {string[]} */ items) => {
      panel.wait("Receiving items", ...(stop.isConnected ? [] : [stop]));
      panel.addItems(items);
    };
    return send(operation, input, {
      signal,
      answers,
      key,
      onItems,
      onProgress: (progress) => panel.progress(progress),
    });
  };
  let job = "";
  try {
    let reply = await sendWith();
    while (reply.failure?.code === "input_required" && reply.failure.data?.questions?.length) {
      reply = await answerQuestion(panel, reply.failure.data.questions[0], sendWith);
    }
    job = reply.job ?? "";
    if (job && jobs["jobs.get"]) reply = await followJob(job, jobs, panel, signal, cancel("Stop watching"));
    panel.finish(reply);
    return job ? undefined : reply.failure;
  } catch (error) {
    if (error instanceof FieldProblem) throw error;
    const why = error instanceof NoReply ? error.message : `The connection failed: ${messageOf(error)}.`;
    const notes = [
      ...(signal.aborted ? [] : [why]),
      ...(panel.itemCount ? ["There may be more items."] : []),
      ...(job ? [`The job \`${job}\` is stored, and goes on without this page.`] : []),
      ...(!job && (operation.is_command || operation.is_job)
        ? ["It may have run. Check before you send it again."]
        : []),
    ];
    const status = !signal.aborted ? "No answer" : job || panel.itemCount ? "Stopped" : "Cancelled";
    panel.show(status, signal.aborted ? "" : "fails", ...notes.map(said));
    return undefined;
  }
}

/**
 * Shows a job's progress and asks its questions, until it ends.
 * @param {string} id
 * @param {Setup["jobs"]} jobs
 * @param {Panel} panel
 * @param {AbortSignal} signal
 * @param {HTMLButtonElement} stop
 * @returns {Promise<Reply>}
 */
async function followJob(id, jobs, panel, signal, stop) {
  /** @type {(name: string, input?: JsonObject) => Promise<Reply>} */
  const call = (name, input) => send(jobs[`jobs.${name}`], { id, ...input }, { signal });
  let isCancelWanted = false;
  const cancel = button("Cancel the job", () => (isCancelWanted = cancel.disabled = true));
  let reply = await call("get");
  while (!reply.failure) {
    const { status, progress, questions, result, error } = /** @type {JsonObject} */ (reply.value);
    if (status === "succeeded") return { status: `Job ${id} succeeded`, value: result };
    if (error) return failedWith(`Job ${id} ${status}`, error);
    panel.wait(`Job ${id} is ${status}`, ...(cancel.isConnected ? [] : [cancel, stop]));
    if (progress) panel.progress(progress);
    if (questions?.length) {
      reply = await answerQuestion(panel, questions[0], (answers) => call("answer", { answers }));
    } else if (isCancelWanted) {
      [isCancelWanted, reply] = [false, await call("cancel")];
    } else {
      // The server answers at once when the job ends, but not when it makes progress.
      reply = await call("get", { wait: "400ms" });
    }
  }
  return { ...reply, status: `The state of job ${id} is not known` };
}
