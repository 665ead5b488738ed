// Focus a slider, and record its explorer's repaints until `finishRecording` resolves.
// Times are measured in the page, to exclude Playwright's latency.
async (slider) => {
  const explorer = slider.closest(".agreelib-explorer");
  const image = explorer.querySelector("img");
  explorer.scrollIntoViewIfNeeded();
  slider.querySelector(".noUi-handle").focus();
  const waitForFrame = () => new Promise(requestAnimationFrame);
  await waitForFrame();
  await waitForFrame(); // the scroll to the explorer is painted

  // A slider event is pending from its message until the kernel's "idle" status for that message.
  const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
  const pendingIds = new Set();
  const trackMessage = (_, { direction, msg }) => {
    if (direction == "send" && msg.header.msg_type == "comm_msg") pendingIds.add(msg.header.msg_id);
    if (msg.content.execution_state == "idle") pendingIds.delete(msg.parent_header.msg_id);
  };
  kernel.anyMessage.connect(trackMessage);

  const recording = { input: 0, repaints: [], flickers: 0 };
  const { top, height } = image.getBoundingClientRect();
  document.onkeydown = document.onmouseup = (event) => (recording.input = event.timeStamp);
  image.onload = () => requestAnimationFrame(() => recording.repaints.push(performance.now()));

  let deadline = null;
  let requiredFrameCount = 1;
  const finished = (async () => {
    for (let idleFrameCount = 0; idleFrameCount < requiredFrameCount; ) {
      await waitForFrame();
      const box = image.getBoundingClientRect();
      recording.flickers += !image.naturalWidth || box.top != top || box.height != height;
      idleFrameCount = deadline && !pendingIds.size && image.complete ? idleFrameCount + 1 : 0;
      if (deadline && performance.now() > deadline) throw Error("timeout: the kernel is not idle");
    }
    return recording;
  })().finally(() => kernel.anyMessage.disconnect(trackMessage));

  window.finishRecording = ([timeout, idleFrameCount]) => {
    [deadline, requiredFrameCount] = [performance.now() + timeout, idleFrameCount];
    return finished;
  };
}
