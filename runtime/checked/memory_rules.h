// The rules of the JNI functions that lend memory to natives, and take it back.
#pragma once

namespace gangway::host {

class CheckedCall;

// After GetDirectBufferAddress.
void WatchBuffer(CheckedCall& c);

// After a copy is made, and before it is released.
void Lend(CheckedCall& c);
void TakeBack(CheckedCall& c);

// Before and after a critical section begins, and before it ends.
void MakeRoomForSection(CheckedCall& c);
void OpenSection(CheckedCall& c);
void CloseSection(CheckedCall& c);

}  // namespace gangway::host
