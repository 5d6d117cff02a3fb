#pragma once

// What libjava, libzip, libnet and libnio of JDK 17 and 25 import from libjvm.so, less its `JVM_`,
// and only a JVM can do. They bind every symbol as they load, so each name must exist, though few
// natives call one.
// clang-format off
#define GANGWAY_EACH_PRIVATE_FUNCTION(X) \
  X(AddModuleExports) X(AddModuleExportsToAll) X(AddModuleExportsToAllUnnamed) X(AddReadsModule) \
  X(AreNestMates) X(ArrayCopy) X(AssertionStatusDirectives) X(BeforeHalt) X(CallStackWalk) \
  X(ConstantPoolGetClassAt) X(ConstantPoolGetClassAtIfLoaded) X(ConstantPoolGetClassRefIndexAt) \
  X(ConstantPoolGetDoubleAt) X(ConstantPoolGetFieldAt) X(ConstantPoolGetFieldAtIfLoaded) \
  X(ConstantPoolGetFloatAt) X(ConstantPoolGetIntAt) X(ConstantPoolGetLongAt) \
  X(ConstantPoolGetMemberRefInfoAt) X(ConstantPoolGetMethodAt) X(ConstantPoolGetMethodAtIfLoaded) \
  X(ConstantPoolGetNameAndTypeRefIndexAt) X(ConstantPoolGetNameAndTypeRefInfoAt) \
  X(ConstantPoolGetSize) X(ConstantPoolGetStringAt) X(ConstantPoolGetTagAt) \
  X(ConstantPoolGetUTF8At) X(CreateThreadSnapshot) X(CurrentCarrierThread) X(CurrentThread) \
  X(DefineArchivedModules) X(DefineClassWithSource) X(DefineModule) X(DesiredAssertionStatus) \
  X(DumpClassListToFile) X(DumpDynamicArchive) X(DumpThreads) \
  X(EnsureMaterializedForStackWalk_func) X(ExpandStackFrameInfo) X(FillInStackTrace) \
  X(FindClassFromBootLoader) X(FindClassFromCaller) X(FindLoadedClass) X(FindPrimitiveClass) \
  X(FindScopedValueBindings) X(FindSignal) X(FreeMemory) X(GC) X(GetAllThreads) \
  X(GetAndClearReferencePendingList) X(GetArrayElement) X(GetArrayLength) X(GetCDSConfigStatus) \
  X(GetCallerClass) X(GetClassAccessFlags) X(GetClassAnnotations) X(GetClassConstantPool) \
  X(GetClassContext) X(GetClassDeclaredConstructors) X(GetClassDeclaredFields) \
  X(GetClassDeclaredMethods) X(GetClassFileVersion) X(GetClassInterfaces) X(GetClassModifiers) \
  X(GetClassSignature) X(GetClassSigners) X(GetClassTypeAnnotations) X(GetDeclaredClasses) \
  X(GetDeclaringClass) X(GetEnclosingMethodInfo) X(GetExtendedNPEMessage) \
  X(GetFieldTypeAnnotations) X(GetInheritedAccessControlContext) X(GetLastErrorString) \
  X(GetMethodParameters) X(GetMethodTypeAnnotations) X(GetNanoTimeAdjustment) X(GetNestHost) \
  X(GetNestMembers) X(GetNextThreadIdOffset) X(GetPermittedSubclasses) X(GetPrimitiveArrayElement) \
  X(GetProperties) X(GetProtectionDomain) X(GetRandomSeedForDumping) X(GetRecordComponents) \
  X(GetSimpleBinaryName) X(GetStackAccessControlContext) X(GetStackTrace) X(GetSystemPackage) \
  X(GetSystemPackages) X(GetTemporaryDirectory) X(GetVmArguments) X(Halt) \
  X(HasReferencePendingList) X(HoldsLock) X(IHashCode) X(InitAgentProperties) X(InitClassName) \
  X(InitStackTraceElement) X(InitStackTraceElementArray) X(InitializeFromArchive) X(InternString) \
  X(Interrupt) X(InvokeMethod) X(IsArrayClass) X(IsCDSDumpingEnabled) X(IsContainerized) \
  X(IsContinuationsSupported) X(IsDumpingClassList) X(IsFinalizationEnabled) \
  X(IsForeignLinkerSupported) X(IsHiddenClass) X(IsInterface) X(IsPreviewEnabled) \
  X(IsPrimitiveClass) X(IsRecord) X(IsSharingEnabled) X(IsSupportedJNIVersion) \
  X(IsUseContainerSupport) X(LatestUserDefinedLoader) X(LoadLibrary) X(LoadZipLibrary) \
  X(LogLambdaFormInvoker) X(LookupDefineClass) X(LookupLambdaProxyClassFromArchive) X(MaxMemory) \
  X(MoreStackWalk) X(NeedsClassInitBarrierForCDS) X(NewArray) X(NewInstanceFromConstructor) \
  X(NewMultiArray) X(PhantomReferenceRefersTo) X(RaiseSignal) X(ReferenceClear) \
  X(ReferenceRefersTo) X(RegisterContinuationMethods) X(RegisterLambdaProxyClassForArchiving) \
  X(RegisterSignal) X(ReportFinalizationComplete) X(ResumeThread) X(ScopedValueCache) \
  X(SetArrayElement) X(SetBootLoaderUnnamedModule) X(SetClassSigners) X(SetCurrentThread) \
  X(SetNativeThreadName) X(SetPrimitiveArrayElement) X(SetScopedValueCache) \
  X(SetStackWalkContinuation) X(SetThreadPriority) X(Sleep) X(SleepNanos) X(StartThread) \
  X(StopThread) X(SupportsCX8) X(SuspendThread) X(TakeVirtualThreadListToUnblock) X(TotalMemory) \
  X(UnloadLibrary) X(VirtualThreadDisableSuspend) X(VirtualThreadEnd) X(VirtualThreadMount) \
  X(VirtualThreadPinnedEvent) X(VirtualThreadStart) X(VirtualThreadUnmount) \
  X(WaitForReferencePendingList) X(Yield)
// clang-format on
