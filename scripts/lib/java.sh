# shellcheck shell=bash disable=SC2154 # common.sh sets the variables
# Finds or installs a JDK and Maven, and builds. Source after common.sh.

java_version() { sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$1/release" 2>/dev/null; }

# Prints the first installed JDK whose feature release is from $1 to $2.
find_jdk() {
  local home variable version homes=("${JAVA_HOME:-}")
  have javac && homes+=("$(dirname "$(dirname "$(realpath "$(command -v javac)")")")")
  for variable in "${!JAVA_HOME_@}"; do homes+=("${!variable}"); done
  homes+=(/usr/lib/jvm/* /opt/java/* /opt/*jdk* "$HOME"/.sdkman/candidates/java/* "$HOME"/.jdks/*)
  for home in "${homes[@]}"; do
    version=$(java_version "$home") || continue
    if [[ -x $home/bin/javac && -n $version ]] && ((version >= $1 && version <= $2)); then
      echo "$home"
      return
    fi
  done
  return 1
}

# Prints a JDK of exactly this feature release, installed or from conda-forge.
jdk_of_release() {
  local prefix
  find_jdk "$1" "$1" || { prefix=$(conda_package "openjdk=$1") && echo "$prefix/lib/jvm"; }
}

install_jdk() {
  if have apt-get; then
    [[ -d $cache/conda/openjdk-25 ]] || apt_refresh
    if apt-cache show openjdk-25-jdk-headless &>/dev/null; then need_packages openjdk-25-jdk-headless; fi
  elif have dnf && dnf -q info java-25-openjdk-devel &>/dev/null; then
    need_packages java-25-openjdk-devel
  fi
  jdk_of_release 25
}

# Puts a JDK of 22 or later in JAVA_HOME and first on PATH, whatever 'java' was.
use_jdk() {
  JAVA_HOME=$(find_jdk 25 999 || find_jdk 22 24 || install_jdk) ||
    die "No JDK 22 or later is installed, and neither the system's packages nor micromamba offer one." \
      "Install a JDK (Temurin 25, say) or micromamba, or point JAVA_HOME at one."
  export JAVA_HOME PATH=$JAVA_HOME/bin:$PATH
  say "Using JDK $(java_version "$JAVA_HOME") in $JAVA_HOME"
}

maven() {
  have mvn || need_packages maven
  have mvn || die "Maven 3.8 or later is missing. Install it, and put mvn on PATH."
  (cd "$root" && mvn --batch-mode --no-transfer-progress "$@")
}

# Builds the named modules and what they need, without tests.
build() {
  say "Building $1"
  # A short-lived JVM finishes sooner without the optimising compiler.
  MAVEN_OPTS="-XX:TieredStopAtLevel=1 ${MAVEN_OPTS:-}" quietly maven --quiet package -DskipTests -Dmaven.test.skip \
    --projects "$1" --also-make || die "The build failed."
}

# Fetches one of the programs in systems/, and checks and builds what we have written for it.
build_system() {
  say "Fetching $1"
  quietly maven --quiet --activate-profiles systems,lint clean package --projects "systems/$1" || die "The build failed."
}

# Prints the libraries that a checkout has, one a line.
libraries_in() {
  local module
  for module in verbs-core verbs-cm verbs-transport verbs-nio verbs-netty; do [[ ! -d $1/$module ]] || echo $module; done
}

# Prints a directory that holds an earlier commit with the jars of its tools and libraries, building it on first use.
built_commit() {
  local commit tree module modules=perf-tools
  commit=$(git -C "$root" rev-parse --verify --quiet "$1^{commit}") ||
    die "'$1' is not a commit here. Fetch it, with 'git fetch --unshallow' if the clone is shallow."
  tree=$cache/commits/$commit
  if [[ ! -f $tree/.complete ]]; then
    rm -rf "$tree" && mkdir -p "$tree"
    git -C "$root" archive "$commit" | tar -x -C "$tree"
  fi
  for module in $(libraries_in "$tree"); do modules+=,$module; done
  # The marker names what was built, so a tree that was built with fewer modules gains the rest.
  if [[ ! -f $tree/.complete || $(<"$tree/.complete") != "$modules" ]]; then
    root=$tree build "$modules"
    echo "$modules" >"$tree/.complete"
  fi
  echo "$tree"
}
