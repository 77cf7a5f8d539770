; A module with nothing that may be counted gets no probe and no runtime.
; RUN: %opt -passes=cobra-early,cobra-lower-probes %s | FileCheck %s --implicit-check-not='@{{_*}}cobra'

; CHECK: define void @naked
define void @naked() naked {
  call void asm sideeffect "", ""()
  unreachable
}

; CHECK: define void @opted_out
define void @opted_out() noprofile {
  ret void
}

; CHECK: define void @skipped
define void @skipped() skipprofile {
  ret void
}
